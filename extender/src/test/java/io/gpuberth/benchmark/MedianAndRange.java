package io.gpuberth.benchmark;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;

/** A summary of at least one measurement. */
record MedianAndRange(double median, double lowest, double highest) {
    static MedianAndRange of(List<Double> values) {
        double[] sorted =
                values.stream().mapToDouble(Double::doubleValue).sorted().toArray();
        int last = sorted.length - 1;
        return new MedianAndRange((sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[0], sorted[last]);
    }

    /** Such as "0.63 (0.53 to 0.84)". */
    @Override
    public String toString() {
        return rounded(lowest).equals(rounded(highest))
                ? rounded(median)
                : rounded(median) + " (" + rounded(lowest) + " to " + rounded(highest) + ")";
    }

    /** Runs differ too much for more than two digits to mean anything, but a whole number is easier to read. */
    private static String rounded(double value) {
        return value >= 10
                ? String.valueOf(Math.round(value))
                : BigDecimal.valueOf(value)
                        .round(new MathContext(2))
                        .stripTrailingZeros()
                        .toPlainString();
    }
}
