package io.gpuberth.model.policy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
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

    /** In devices. A smaller difference is no reason to overrule the scheduler. */
    private static final double NEGLIGIBLE = 0.001;

    /** Nodes count as equal within this part of the range of costs. */
    private static final double EQUAL_WITHIN = 0.02;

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

    /**
     * For a pod without devices, from {@link NodeCosts#stranded}; in the order of the nodes. Every node that is about as good
     * as the best gets its score, however many they are, so that the scheduler still balances the load among them.
     * Empty if all are.
     */
    public static List<Score> ofStranded(double[] costs) {
        DoubleSummaryStatistics finite =
                Arrays.stream(costs).filter(Double::isFinite).summaryStatistics();
        double range = finite.getMax() - finite.getMin();
        if (range <= NEGLIGIBLE) {
            return List.of();
        }
        double good = finite.getMin() + Math.max(NEGLIGIBLE, EQUAL_WITHIN * range);
        List<Score> scores = new ArrayList<>();
        for (int node = 0; node < costs.length; node++) {
            long score = costs[node] <= good ? BEST : Math.round(RUNNER_UP * (finite.getMax() - costs[node]) / range);
            if (score > 0) {
                scores.add(new Score(node, (int) score));
            }
        }
        return scores;
    }
}
