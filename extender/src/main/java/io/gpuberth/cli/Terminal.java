package io.gpuberth.cli;

import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine;
import tools.jackson.core.json.JsonWriteFeature;

/** Standard output. Text from the cluster loses its control characters here, and colour follows NO_COLOR. */
final class Terminal {
    enum Tone {
        PLAIN(""),
        BOLD("1"),
        FAINT("2"),
        BAD("31"),
        GOOD("32"),
        WARN("33");

        private final String code;

        Tone(String code) {
            this.code = code;
        }
    }

    record Span(Tone tone, String text) {
        Span {
            text = Text.line(text, MAX_SPAN);
        }
    }

    private static final int MAX_SPAN = 4_000;

    private final PrintWriter out;
    private final boolean colour;

    Terminal(CommandLine command) {
        this.out = command.getOut();
        this.colour = command.getColorScheme().ansi().enabled();
    }

    static Span plain(String text) {
        return new Span(Tone.PLAIN, text);
    }

    void line(String text) {
        line(plain(text));
    }

    void line(Span... spans) {
        out.println(Arrays.stream(spans)
                .map(this::painted)
                .collect(Collectors.joining())
                .stripTrailing());
    }

    /** Pads each column to its widest cell, and leaves out those that are empty throughout. */
    void table(String indent, List<List<Span>> rows) {
        int columns = rows.stream().mapToInt(List::size).max().orElse(0);
        int[] widths = IntStream.range(0, columns)
                .map(at -> rows.stream()
                        .mapToInt(row -> row.get(at).text().length())
                        .max()
                        .orElse(0))
                .toArray();
        for (List<Span> row : rows) {
            StringBuilder line = new StringBuilder(indent);
            for (int at = 0; at < columns; at++) {
                if (widths[at] > 0) {
                    line.append(painted(row.get(at)))
                            .append(" ".repeat(widths[at] - row.get(at).text().length() + 2));
                }
            }
            out.println(line.toString().stripTrailing());
        }
    }

    /** In ASCII, which survives any console's encoding. */
    void json(Object value) {
        out.println(Json.MAPPER
                .writerWithDefaultPrettyPrinter()
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(value));
    }

    private String painted(Span span) {
        return colour && span.tone() != Tone.PLAIN && !span.text().isEmpty()
                ? "\u001b[" + span.tone().code + "m" + span.text() + "\u001b[0m"
                : span.text();
    }
}
