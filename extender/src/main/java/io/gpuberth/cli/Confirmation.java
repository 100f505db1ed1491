package io.gpuberth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.input.BadInput;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import picocli.CommandLine.Option;

/** Asks before a command changes the cluster. Use it as a mixin. */
final class Confirmation {
    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask first.")
    private boolean yes;

    boolean isGiven(String question, PrintWriter out) {
        if (yes) {
            return true;
        }
        out.print(question + " [y/N] ");
        out.flush();
        try {
            String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
            if (answer == null) {
                out.println();
                throw new BadInput("no answer on standard input, so nothing was changed; give --yes to go ahead");
            }
            boolean agreed = answer.strip().matches("(?i)y|yes");
            if (!agreed) {
                out.println("Nothing was changed.");
            }
            return agreed;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
