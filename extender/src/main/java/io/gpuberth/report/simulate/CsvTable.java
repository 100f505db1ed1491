package io.gpuberth.report.simulate;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Pattern;

/** A CSV file as a program or a spreadsheet wrote it: any usual separator, titles above, blank rows. */
final class CsvTable {
    private static final List<Character> SEPARATORS = List.of(',', ';', '\t', '|');
    private static final int MAX_ROWS_ABOVE_HEADER = 50;
    private static final Pattern BLANKS = Pattern.compile("^[\\h\\v\\u200B\\uFEFF]+|[\\h\\v\\u200B\\uFEFF]+$");
    private static final Pattern NAME_GAPS = Pattern.compile("[\\h\\v_-]+");
    private static final Pattern TOTAL = Pattern.compile("(?i)(grand |sub)?totals?:?|sum");

    private final char separator;
    private final List<String> columns;

    private CsvTable(char separator, List<String> columns) {
        this.separator = separator;
        this.columns = columns;
    }

    /** Reads each row below the first one that has all of the required columns. */
    static <T> List<T> read(String text, List<String> required, Function<CsvRow, T> reader) {
        if (text.startsWith("PK\3")) {
            throw new BadInput("this is a workbook or an archive; save the sheet as CSV");
        }
        List<String> nearest = required;
        for (char separator : SEPARATORS) {
            try (CsvReader<CsvRecord> csv = open(text, separator)) {
                Iterator<CsvRecord> records = csv.iterator();
                for (int row = 0; row < MAX_ROWS_ABOVE_HEADER && records.hasNext(); row++) {
                    List<String> names = names(records.next());
                    List<String> missing = required.stream()
                            .filter(name -> !names.contains(name))
                            .toList();
                    if (missing.isEmpty()) {
                        return new CsvTable(separator, names).rows(records, reader);
                    }
                    nearest = missing.size() < nearest.size() ? missing : nearest;
                }
            } catch (CsvParseException | IOException e) {
                throw new BadInput("not readable as CSV (" + Text.line(String.valueOf(e.getMessage()), 160) + ")");
            }
        }
        throw new BadInput((text.isBlank() ? "the file is empty" : "no column named " + String.join(", ", nearest))
                + "; the header row needs " + String.join(", ", required));
    }

    private static CsvReader<CsvRecord> open(String text, char separator) {
        return CsvReader.builder()
                .fieldSeparator(separator)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .allowExtraCharsAfterClosingQuote(true)
                .ofCsvRecord(text);
    }

    private static List<String> names(CsvRecord header) {
        return header.getFields().stream()
                .map(name -> NAME_GAPS.matcher(trim(name)).replaceAll("_").toLowerCase(Locale.ROOT))
                .toList();
    }

    private static String trim(String cell) {
        return BLANKS.matcher(cell).replaceAll("");
    }

    private <T> List<T> rows(Iterator<CsvRecord> records, Function<CsvRow, T> reader) {
        List<T> rows = new ArrayList<>();
        while (records.hasNext()) {
            CsvRecord record = records.next();
            List<String> cells = record.getFields().stream().map(CsvTable::trim).toList();
            if (cells.stream().allMatch(String::isEmpty) || names(record).equals(columns)) {
                continue;
            }
            try {
                check(cells);
                rows.add(reader.apply(new CsvRow(cells)));
            } catch (BadInput e) {
                throw e.in("line " + record.getStartingLineNumber());
            }
        }
        if (rows.isEmpty()) {
            throw new BadInput("there are no rows below the header");
        }
        return rows;
    }

    private void check(List<String> cells) {
        if (cells.stream().skip(columns.size()).anyMatch(cell -> !cell.isEmpty())) {
            throw new BadInput("the row has " + cells.size() + " cells and the header " + columns.size()
                    + "; put quotes around a value that contains the separator");
        }
        if (cells.stream()
                .anyMatch(cell -> cell.contains("\n")
                        && cell.indexOf(separator) >= 0
                        && cell.lines().skip(1).anyMatch(this::looksLikeRow))) {
            throw new BadInput("a quote is not closed, so the rows below it became one cell");
        }
        if (TOTAL.matcher(cells.get(0)).matches()) {
            throw new BadInput("this looks like a row of totals; remove it");
        }
    }

    private boolean looksLikeRow(String line) {
        return line.chars().filter(each -> each == separator).count() >= columns.size() - 1;
    }

    final class CsvRow {
        private final List<String> cells;

        private CsvRow(List<String> cells) {
            this.cells = cells;
        }

        /** Empty when the column or the cell is absent. */
        String text(String column) {
            int at = columns.indexOf(column);
            if (at != columns.lastIndexOf(column)) {
                throw new BadInput("the header has two columns named " + column);
            }
            return at < 0 || at >= cells.size() ? "" : cells.get(at);
        }

        boolean has(String column) {
            return columns.contains(column);
        }

        long number(String column, long max) {
            String cell = text(column);
            try {
                return WholeNumbers.parse(cell, separator == ';', max);
            } catch (BadInput e) {
                throw e.in(column);
            }
        }
    }
}
