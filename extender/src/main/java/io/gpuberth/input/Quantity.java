package io.gpuberth.input;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Kubernetes quantities: {@code 4}, {@code 4k}, {@code 4Ki}, {@code 1e3}, {@code 500m}. */
public final class Quantity {
    /** Larger amounts read as this, so that sums over a node's pods cannot overflow. */
    public static final long MAX = 1L << 52;

    private static final Pattern SYNTAX = Pattern.compile(
            "\\+?(\\d{1,1000}(?:\\.\\d{0,1000})?|\\.\\d{1,1000})(?:[eE]([+-]?\\d{1,18})|([KMGTPE]i)|([numkMGTPE]))?");

    private Quantity() {}

    /** The amount, rounded up. */
    public static long units(String text) {
        return roundedUp(parse(text));
    }

    /** The API server stores 10000 as {@code 10k}. This gives such an amount back in digits, and any other as it is. */
    public static String asWritten(String text) {
        return text.matches("\\d{1,6}(k|[eE]3)") ? Long.toString(units(text)) : text;
    }

    public static long millis(String text) {
        return roundedUp(parse(text).movePointRight(3));
    }

    /** The amount, which must have no fraction. */
    public static long whole(String text) {
        BigDecimal amount = parse(text);
        if (amount.stripTrailingZeros().scale() > 0) {
            throw new BadInput(Text.quote(text) + " is not a whole number");
        }
        return roundedUp(amount);
    }

    private static BigDecimal parse(String text) {
        Matcher parts = SYNTAX.matcher(text.strip());
        if (!parts.matches()) {
            throw new BadInput(Text.quote(text) + " is not a quantity such as 4, 4k or 4Gi");
        }
        BigDecimal number = new BigDecimal(parts.group(1));
        if (parts.group(2) != null) {
            // Beyond these bounds any number of that length reads as the largest amount, or rounds up to 1.
            return number.scaleByPowerOfTen((int) Math.max(-2_000, Math.min(2_000, Long.parseLong(parts.group(2)))));
        }
        if (parts.group(3) != null) {
            return number.multiply(BigDecimal.valueOf(
                    1L << (10 * (1 + "KMGTPE".indexOf(parts.group(3).charAt(0))))));
        }
        return parts.group(4) == null
                ? number
                : number.scaleByPowerOfTen(3 * ("num kMGTPE".indexOf(parts.group(4)) - 3));
    }

    private static long roundedUp(BigDecimal amount) {
        return amount.min(BigDecimal.valueOf(MAX))
                .setScale(0, RoundingMode.CEILING)
                .longValue();
    }
}
