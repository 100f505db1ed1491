package io.gpuberth.device.amd.partition;

import io.gpuberth.input.Text;
import java.io.PrintWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Lines of aligned text. */
final class Columns {
    private static final int MAX_CELL = 1_000;

    private Columns() {}

    static void print(PrintWriter out, String indent, List<List<String>> rows) {
        List<List<String>> cells = rows.stream()
                .map(row -> row.stream()
                        .map(cell -> cell.isEmpty() ? "-" : Text.line(cell, MAX_CELL))
                        .toList())
                .toList();
        Map<Integer, Integer> widths = new HashMap<>();
        cells.forEach(row -> IntStream.range(0, row.size())
                .forEach(i -> widths.merge(i, row.get(i).length(), Math::max)));
        for (List<String> row : cells) {
            StringBuilder line = new StringBuilder(indent);
            for (int i = 0; i < row.size(); i++) {
                line.append(row.get(i))
                        .append(" "
                                .repeat(widths.getOrDefault(i, 0) - row.get(i).length() + 2));
            }
            out.println(line.toString().stripTrailing());
        }
    }

    static void line(PrintWriter out, String text) {
        out.println(Text.line(text, MAX_CELL));
    }
}
