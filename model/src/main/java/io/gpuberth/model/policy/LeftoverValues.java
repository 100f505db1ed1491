package io.gpuberth.model.policy;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What the rest of a shared device is worth, given the sizes that pods ask for.
 *
 * <p>Packing those sizes into the fewest devices is the cutting-stock problem. Its dual gives each size a price: a
 * size that leaves an awkward rest pays for that rest too, and one that fits into rests which nothing else wants is
 * nearly free. A leftover is worth the dearest set of pods that fits into it. The prices come from multiplicative
 * weights: fill one device with the dearest set, make its members cheaper, and repeat.
 */
final class LeftoverValues {
    /** Sizes are counted in these steps of one device. */
    static final int STEPS = 100;

    private static final int ROUNDS = 200;
    private static final double LEARNING_RATE = 0.003;

    private final long[] podsBySize;
    private final double[] worth = new double[STEPS + 1];

    /** @param podsBySize indexed by steps, and without pods that take whole devices */
    LeftoverValues(long[] podsBySize) {
        this.podsBySize = podsBySize;
        int[] sizes =
                IntStream.range(1, STEPS).filter(size -> podsBySize[size] > 0).toArray();
        if (sizes.length > 0) {
            solve(sizes);
        }
    }

    static LeftoverValues reusing(List<LeftoverValues> solved, long[] podsBySize) {
        return solved.stream()
                .filter(each -> Arrays.equals(each.podsBySize, podsBySize))
                .findFirst()
                .orElseGet(() -> new LeftoverValues(podsBySize));
    }

    /** Rounds down, so that what fits in truth fits in steps. The slack undoes the rounding of memory. */
    static int steps(double share) {
        return Math.max(0, Math.min(STEPS, (int) (share * STEPS + 0.25)));
    }

    /** In devices, from 0 to 1. */
    double worth(int steps) {
        return worth[steps];
    }

    private void solve(int[] sizes) {
        double pods = Arrays.stream(podsBySize).sum();
        double[] price = new double[STEPS];
        Arrays.setAll(price, size -> size);
        double[] best = new double[STEPS + 1];
        int[] lastAdded = new int[STEPS + 1];
        int averaged = ROUNDS / 2;
        for (int round = 0; round < ROUNDS; round++) {
            fill(sizes, price, best, lastAdded);
            // Prices circle around the optimum, so the later rounds are averaged.
            for (int room = 1; round >= ROUNDS - averaged && room <= STEPS; room++) {
                worth[room] += best[room] / best[STEPS] / averaged;
            }
            for (int room = STEPS; room > 0; room -= Math.max(1, lastAdded[room])) {
                int size = lastAdded[room];
                if (size > 0) {
                    price[size] *= 1 - Math.min(0.5, LEARNING_RATE * pods / podsBySize[size]);
                }
            }
        }
    }

    /** The unbounded knapsack, for every amount of room. */
    private static void fill(int[] sizes, double[] price, double[] best, int[] lastAdded) {
        for (int room = 1; room <= STEPS; room++) {
            double dearest = best[room - 1];
            int added = 0;
            for (int i = 0; i < sizes.length && sizes[i] <= room; i++) {
                double with = best[room - sizes[i]] + price[sizes[i]];
                if (with > dearest) {
                    dearest = with;
                    added = sizes[i];
                }
            }
            best[room] = dearest;
            lastAdded[room] = added;
        }
    }
}
