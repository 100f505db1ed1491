package io.gpuberth.model.explain;

import java.util.OptionalLong;
import java.util.function.LongPredicate;

final class BinarySearch {
    private BinarySearch() {}

    /** The largest amount in the range that passes, where smaller ones pass too; empty when none does. */
    static OptionalLong largest(long least, long most, LongPredicate passes) {
        if (most < least || !passes.test(least)) {
            return OptionalLong.empty();
        }
        long good = least;
        long bad = most + 1;
        while (bad - good > 1) {
            long middle = good + (bad - good) / 2;
            if (passes.test(middle)) {
                good = middle;
            } else {
                bad = middle;
            }
        }
        return OptionalLong.of(good);
    }
}
