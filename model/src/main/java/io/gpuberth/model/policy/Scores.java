package io.gpuberth.model.policy;

import java.util.ArrayList;
import java.util.List;

/**
 * Turns costs into the scheduler's scores of 0 to 10.
 *
 * <p>The scheduler adds them to its own, of which least-allocated pulls against packing. So the best nodes stand far
 * above the rest. Most nodes get no score at all, since the scheduler pays for each one that it reads.
 */
public final class Scores {
    public static final int BEST = 10;
    private static final int RUNNER_UP = 3;
    private static final int MAX_SCORED = 32;

    /** A position in the array of costs, and its score. */
    public record Score(int node, int score) {}

    private Scores() {}

    /** The scores of the cheapest nodes, best first. Infinite costs get none. */
    public static List<Score> of(double[] costs) {
        int[] best = new int[MAX_SCORED];
        int size = 0;
        for (int node = 0; node < costs.length; node++) {
            if (costs[node] < (size < MAX_SCORED ? Double.POSITIVE_INFINITY : costs[best[size - 1]])) {
                size = Math.min(size + 1, MAX_SCORED);
                int at = size - 1;
                for (; at > 0 && costs[best[at - 1]] > costs[node]; at--) {
                    best[at] = best[at - 1];
                }
                best[at] = node;
            }
        }
        List<Score> scores = new ArrayList<>(size);
        int score = BEST;
        for (int i = 0; i < size; i++) {
            if (i > 0 && costs[best[i]] > costs[best[i - 1]]) {
                score = Math.max(1, Math.min(RUNNER_UP, score - 1));
            }
            scores.add(new Score(best[i], score));
        }
        return scores;
    }
}
