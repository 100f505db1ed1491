package io.gpuberth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "completion",
        description = "Print a shell's script for completing commands, flags, nodes, pods, namespaces and contexts.",
        footer = "%nFor example, in ~/.bashrc: source <(berth completion bash)")
final class CompletionCommand implements Callable<Integer> {
    enum Shell {
        BASH,
        ZSH,
        FISH
    }

    @Parameters(paramLabel = "bash|zsh|fish")
    private Shell shell = Shell.BASH;

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws IOException {
        try (InputStream script = requireNonNull(CompletionCommand.class.getResourceAsStream(
                "completion." + shell.name().toLowerCase(Locale.ROOT)))) {
            PrintWriter out = requireNonNull(spec).commandLine().getOut();
            out.print(new String(script.readAllBytes(), UTF_8));
            out.flush();
        }
        return 0;
    }
}
