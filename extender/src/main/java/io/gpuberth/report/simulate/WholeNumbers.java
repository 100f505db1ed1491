package io.gpuberth.report.simulate;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Whole numbers as spreadsheets format them: {@code 12000}, {@code 12,000}, {@code 12000.00}, {@code 1.2E+04}. */
final class WholeNumbers {
    private static final Pattern GROUPED =
            Pattern.compile("\\+?[1-9]\\d{0,2}([,'\u2019\\h])\\d{3}(\\1\\d{3})*(\\.\\d*)?");
    private static final Pattern PLAIN = Pattern.compile("\\+?\\d{1,30}(\\.\\d{0,30})?([eE][+-]?\\d{1,2})?");
    private static final Pattern DECIMALS_OR_THOUSANDS = Pattern.compile("\\+?[1-9]\\d{0,2}\\.\\d{3}");

    private WholeNumbers() {}

    /** @param decimalComma as in the countries whose spreadsheets separate cells with semicolons */
    static long parse(String cell, boolean decimalComma, long max) {
        if (cell.isEmpty()) {
            throw new BadInput("the cell is empty");
        }
        String text = decimalComma ? cell.replace('.', '\0').replace(',', '.').replace('\0', ',') : cell;
        if (DECIMALS_OR_THOUSANDS.matcher(text).matches()) {
            throw new BadInput(Text.quote(cell) + " could have decimals or thousands; write it with digits only");
        }
        Matcher grouped = GROUPED.matcher(text);
        if (text.length() < 64 && grouped.matches()) {
            text = text.replace(grouped.group(1), "");
        } else {
            // Whichever mark is left does not separate thousands.
            text = text.replace(',', '.');
        }
        if (PLAIN.matcher(text).matches()) {
            BigDecimal value = new BigDecimal(text).stripTrailingZeros();
            if (value.scale() <= 0 && value.compareTo(BigDecimal.valueOf(max)) <= 0) {
                return value.longValue();
            }
        }
        throw new BadInput(Text.quote(cell) + " is not a whole number from 0 to " + max);
    }
}
