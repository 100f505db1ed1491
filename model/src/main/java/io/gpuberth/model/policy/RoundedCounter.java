package io.gpuberth.model.policy;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts things, and notices when a count changes in its leading bits. */
final class RoundedCounter<T> {
    private final Map<T, Long> counts = new HashMap<>();
    private final int bits;
    private final int maxReported;
    private @Nullable Map<T, Long> rounded;

    RoundedCounter(int bits, int maxReported) {
        this.bits = bits;
        this.maxReported = maxReported;
    }

    /** The number with all but its leading bits cleared. */
    static long round(long number, int bits) {
        int dropped = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(number) - bits);
        return number >> dropped << dropped;
    }

    void add(T thing, int change) {
        long before = counts.getOrDefault(thing, 0L);
        long after = before + change;
        if (after == 0) {
            counts.remove(thing);
        } else {
            counts.put(thing, after);
        }
        if (round(before, bits) != round(after, bits)) {
            rounded = null;
        }
    }

    boolean isEmpty() {
        return counts.isEmpty();
    }

    /** The commonest things. Those that tie for the last place all go, so that no order among them matters. */
    Map<T, Long> rounded() {
        if (rounded == null) {
            long[] sorted = counts.values().stream()
                    .mapToLong(count -> round(count, bits))
                    .sorted()
                    .toArray();
            long tooRare = sorted.length > maxReported ? Math.max(0, sorted[sorted.length - maxReported - 1]) : 0;
            Map<T, Long> common = new HashMap<>();
            counts.forEach((thing, count) -> {
                if (round(count, bits) > tooRare) {
                    common.put(thing, round(count, bits));
                }
            });
            rounded = Collections.unmodifiableMap(common);
        }
        return rounded;
    }
}
