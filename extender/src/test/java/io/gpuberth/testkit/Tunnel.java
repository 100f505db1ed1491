package io.gpuberth.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A loopback port that joins each connection to the input and output of a new run of a command. */
final class Tunnel implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Tunnel(List<String> command) throws IOException {
        var unused = threads.submit(() -> {
            while (true) {
                Socket socket = listener.accept();
                socket.setTcpNoDelay(true);
                Process process = new ProcessBuilder(command)
                        .redirectError(ProcessBuilder.Redirect.DISCARD)
                        .start();
                InputStream requests = socket.getInputStream();
                OutputStream replies = socket.getOutputStream();
                threads.execute(() -> pump(requests, process.getOutputStream(), process));
                threads.execute(() -> pump(process.getInputStream(), replies, process));
            }
        });
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
    }

    private static void pump(InputStream from, OutputStream to, Process process) {
        try (from;
                to) {
            byte[] buffer = new byte[1 << 14];
            for (int length = from.read(buffer); length >= 0; length = from.read(buffer)) {
                to.write(buffer, 0, length);
                to.flush();
            }
        } catch (IOException hungUp) {
            // The other end learns of it when its stream closes.
        } finally {
            process.destroy();
        }
    }
}
