package io.gpuberth.cli;

import static io.gpuberth.report.StyledText.plain;

import io.gpuberth.input.Json;
import io.gpuberth.report.StyledText;
import io.gpuberth.report.TextTable;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine;
import tools.jackson.core.json.JsonWriteFeature;

/** Standard output. Colour follows NO_COLOR. */
final class Terminal {

    private final PrintWriter out;
    private final boolean colour;

    Terminal(CommandLine command) {
        this.out = command.getOut();
        this.colour = command.getColorScheme().ansi().enabled();
    }

    void line(String text) {
        line(plain(text));
    }

    void line(StyledText... pieces) {
        out.println(Arrays.stream(pieces)
                .map(piece -> piece.render(colour))
                .collect(Collectors.joining())
                .stripTrailing());
    }

    void table(String indent, List<List<StyledText>> rows) {
        new TextTable(rows).lines(indent, colour).forEach(out::println);
    }

    /** In ASCII, which survives any console's encoding. */
    void json(Object value) {
        out.println(Json.MAPPER
                .writerWithDefaultPrettyPrinter()
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(value));
    }
}
