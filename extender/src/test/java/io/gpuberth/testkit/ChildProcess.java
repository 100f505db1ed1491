package io.gpuberth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** A child process that logs to a file and ends with this JVM, even when the JVM is killed. */
public final class ChildProcess implements AutoCloseable {
    private final Process process;
    private final Path log;

    private ChildProcess(Process process, Path log) {
        this.process = process;
        this.log = log;
    }

    public static ChildProcess start(List<String> command, Path log) {
        try {
            Process process = new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                    .start();
            // The read returns when this JVM's end of the pipe closes, which needs no shutdown hook.
            Process watchdog = new ProcessBuilder("sh", "-c", "trap '' INT; read _; kill -9 " + process.pid()).start();
            var unused = process.onExit().thenRun(() -> watchdog.toHandle().destroyForcibly());
            return new ChildProcess(process, log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a command to its end and returns its standard output; fails with its errors unless it exits with 0. */
    public static String run(List<String> command, String input) {
        try {
            Path errors = Files.createTempFile("berth-stderr", ".txt");
            try {
                Process process = new ProcessBuilder(command)
                        .redirectError(errors.toFile())
                        .start();
                try (OutputStream stdin = process.getOutputStream()) {
                    stdin.write(input.getBytes(UTF_8));
                }
                String output = new String(process.getInputStream().readAllBytes(), UTF_8);
                int status = process.onExit().join().exitValue();
                if (status != 0) {
                    throw new IllegalStateException(
                            command + " exited with " + status + ": " + Files.readString(errors) + output);
                }
                return output;
            } finally {
                Files.delete(errors);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A loopback port that is free now, below the range from which the kernel numbers outgoing connections. */
    public static int freePort() {
        IOException last = null;
        for (int attempt = 0; attempt < 100; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(11_000, 32_000);
            try (var probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return probe.getLocalPort();
            } catch (IOException taken) {
                last = taken;
            }
        }
        throw new UncheckedIOException("no free loopback port", last);
    }

    /** Sends a signal by name, such as STOP, CONT or TERM. */
    public void signal(String name) {
        run(List.of("sh", "-c", "kill -" + name + " " + process.pid()), "");
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public long pid() {
        return process.pid();
    }

    /** Fails with the log if the process has ended. */
    public void requireAlive() {
        if (!process.isAlive()) {
            throw new IllegalStateException(log + ": exited with " + process.exitValue() + "\n" + log());
        }
    }

    public String log() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends SIGKILL and waits for the end. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
