package io.gpuberth.model;

import io.gpuberth.model.Preemption.Candidate;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Weighs sets of victims, given by their positions among one node's candidates. */
final class VictimRanking {
    /** In the order in which kube-scheduler itself compares nodes for preemption. One more victim is always more. */
    record VictimCost(int violations, long highestPriority, long prioritySum, int pods) {
        static final Comparator<VictimCost> LEAST_FIRST = Comparator.comparingInt(VictimCost::violations)
                .thenComparingLong(VictimCost::highestPriority)
                .thenComparingLong(VictimCost::prioritySum)
                .thenComparingInt(VictimCost::pods);

        boolean isLessThan(VictimCost other) {
            return LEAST_FIRST.compare(this, other) < 0;
        }
    }

    private final List<Candidate> candidates;
    private final int[] byRank;
    private final int[] rank;
    /** By candidate, positions in {@code allowed}. */
    private final int[][] budgets;

    private final int[] allowed;

    /** A budget that the map lacks allows nothing. */
    VictimRanking(List<Candidate> candidates, Map<String, Integer> disruptionsAllowed) {
        this.candidates = candidates;
        byRank = IntStream.range(0, candidates.size())
                .boxed()
                .sorted(Comparator.comparing(candidates::get, Preemption.MOST_IMPORTANT_FIRST))
                .mapToInt(Integer::intValue)
                .toArray();
        rank = new int[byRank.length];
        budgets = new int[byRank.length][];
        Map<String, Integer> positions = new HashMap<>();
        for (int i = 0; i < byRank.length; i++) {
            rank[byRank[i]] = i;
            budgets[i] = candidates.get(i).budgets().stream()
                    .mapToInt(budget -> positions.computeIfAbsent(budget, unused -> positions.size()))
                    .toArray();
        }
        allowed = new int[positions.size()];
        positions.forEach((budget, at) -> allowed[at] = Math.max(0, disruptionsAllowed.getOrDefault(budget, 0)));
    }

    /** The most important pod has rank 0. */
    int rank(int pod) {
        return rank[pod];
    }

    boolean breaksABudgetAlone(int pod) {
        for (int budget : budgets[pod]) {
            if (allowed[budget] == 0) {
                return !candidates.get(pod).leaving();
            }
        }
        return false;
    }

    VictimCost of(BitSet victims) {
        BitSet ranks = new BitSet(rank.length);
        for (int pod = victims.nextSetBit(0); pod >= 0; pod = victims.nextSetBit(pod + 1)) {
            ranks.set(rank[pod], !candidates.get(pod).leaving());
        }
        int violations = 0;
        long highest = Long.MIN_VALUE;
        long sum = 0;
        for (int at = ranks.nextSetBit(0); at >= 0; at = ranks.nextSetBit(at + 1)) {
            int priority = candidates.get(byRank[at]).priority();
            violations += spend(byRank[at], 1) ? 1 : 0;
            highest = Math.max(highest, priority);
            // Shifted to be positive, so that one more victim is never less harm.
            sum += 1L + priority - Integer.MIN_VALUE;
        }
        for (int at = ranks.nextSetBit(0); at >= 0; at = ranks.nextSetBit(at + 1)) {
            spend(byRank[at], -1);
        }
        return new VictimCost(violations, highest, sum, victims.cardinality());
    }

    /** Returns whether any of the pod's budgets is now overdrawn. */
    private boolean spend(int pod, int disruptions) {
        boolean overdrawn = false;
        for (int budget : budgets[pod]) {
            allowed[budget] -= disruptions;
            overdrawn |= allowed[budget] < 0;
        }
        return overdrawn;
    }
}
