package io.gpuberth.report;

import java.util.ArrayList;
import java.util.List;

/**
 * Rows of text in columns that are two spaces apart. A column that is empty throughout is left out.
 *
 * @param firstRightAligned the columns from this one on are aligned to the right
 */
public record TextTable(List<List<StyledText>> rows, int firstRightAligned) {
    public TextTable(List<List<StyledText>> rows) {
        this(rows, Integer.MAX_VALUE);
    }

    public static TextTable plain(List<List<String>> rows) {
        return new TextTable(rows.stream()
                .map(row -> row.stream().map(StyledText::plain).toList())
                .toList());
    }

    public TextTable rightAlignedFrom(int column) {
        return new TextTable(rows, column);
    }

    public List<String> lines(String indent, boolean colour) {
        int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
        for (List<StyledText> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                widths[column] = Math.max(widths[column], row.get(column).text().length());
            }
        }
        List<String> lines = new ArrayList<>();
        for (List<StyledText> row : rows) {
            StringBuilder line = new StringBuilder(indent);
            for (int column = 0; column < row.size(); column++) {
                String cell = row.get(column).render(colour);
                String padding =
                        " ".repeat(widths[column] - row.get(column).text().length());
                if (widths[column] > 0) {
                    line.append(column < firstRightAligned ? cell + padding : padding + cell)
                            .append("  ");
                }
            }
            lines.add(line.toString().stripTrailing());
        }
        return lines;
    }
}
