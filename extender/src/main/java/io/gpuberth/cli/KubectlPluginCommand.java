package io.gpuberth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "kubectl-plugin",
        description = "Install as \"kubectl berth\", with completion, by writing two small scripts that run this jar.",
        footer = "%nTo uninstall, delete kubectl-berth and kubectl_complete-berth.")
final class KubectlPluginCommand implements Callable<Integer> {
    private static final String HEADER = "#!/bin/sh\n# Written by berth kubectl-plugin.\n";

    @Parameters(paramLabel = "DIR", description = "A directory on your PATH, such as ~/.local/bin.")
    private Path directory = Path.of("");

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws URISyntaxException, IOException {
        Path jar = Path.of(KubectlPluginCommand.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        if (!Files.isRegularFile(jar)) {
            throw new BadInput("the plugin needs berth.jar, and this Berth runs from " + jar);
        }
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        // The java on the PATH takes over when an upgrade moves this one.
        String head = HEADER + "java=" + quoted(java) + "\n[ -x \"$java\" ] || java=java\njar=" + quoted(jar) + "\n";
        Map<Path, String> scripts = Map.of(
                directory.resolve("kubectl-berth"), head + launch(),
                directory.resolve("kubectl_complete-berth"),
                        head + "set -- " + Completer.COMMAND + " \"$@\"\n" + launch());
        try {
            write(scripts);
        } catch (IOException e) {
            throw new BadInput("cannot write to " + directory + " (" + e + ")");
        }
        Path absolute = directory.toAbsolutePath().normalize();
        boolean onPath = Arrays.stream(System.getenv().getOrDefault("PATH", "").split(":", -1))
                .anyMatch(entry -> Path.of(entry).normalize().equals(absolute));
        Terminal out = new Terminal(requireNonNull(spec).commandLine());
        out.line("Wrote kubectl-berth and kubectl_complete-berth to " + absolute + ". They run " + jar + ".");
        out.line(
                onPath
                        ? "Try: kubectl berth inspect"
                        : "Add that directory to your PATH, then try: kubectl berth inspect");
        return 0;
    }

    private void write(Map<Path, String> scripts) throws IOException {
        for (Path script : scripts.keySet()) {
            boolean foreign = Files.isSymbolicLink(script)
                    || (Files.exists(script) && !new String(Files.readAllBytes(script), UTF_8).startsWith(HEADER));
            if (foreign) {
                throw new BadInput(script + " exists, and this command did not write it; remove it first");
            }
        }
        if (!Files.isDirectory(directory)) {
            Files.createDirectories(directory);
        }
        for (Map.Entry<Path, String> script : scripts.entrySet()) {
            if (!Files.writeString(script.getKey(), script.getValue()).toFile().setExecutable(true, false)) {
                throw new IOException("cannot make " + script.getKey() + " executable");
            }
        }
    }

    private static String quoted(Path path) {
        return "'" + path.toString().replace("'", "'\\''") + "'";
    }

    private static String launch() throws IOException {
        try (InputStream in = requireNonNull(KubectlPluginCommand.class.getResourceAsStream("launch.sh"))) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
