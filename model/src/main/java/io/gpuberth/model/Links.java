package io.gpuberth.model;

import java.util.BitSet;
import java.util.List;

/**
 * How well each pair of a pool's devices is connected, as by NVLink or PCIe. {@code scores} is a matrix, indexed by the
 * devices' positions in the {@link Pool}. Higher is better.
 */
public record Links(List<List<Integer>> scores) {
    public static final Links UNKNOWN = new Links(List.of());

    /** Up to here every set is tried: 16 devices have at most 12,870 sets of one size. */
    private static final int EXHAUSTIVE_UP_TO = 16;

    public boolean known() {
        return !scores.isEmpty();
    }

    /** What taking this device costs later pods: its links to the other candidates. */
    long ties(int device, int[] candidates) {
        return gain(device, candidates, candidates.length);
    }

    /** The best-linked {@code count} of the candidates. Earlier candidates win ties. */
    int[] bestSet(int[] candidates, int count) {
        BestLinkedSet best = new BestLinkedSet();
        if (candidates.length <= EXHAUSTIVE_UP_TO) {
            tryEverySet(candidates, 0, new int[count], 0, 0, best);
        } else {
            for (int seed : candidates) {
                grow(seed, candidates, count, best);
            }
        }
        return best.set;
    }

    private void tryEverySet(int[] candidates, int from, int[] set, int size, long score, BestLinkedSet best) {
        if (size == set.length) {
            best.offer(set, score);
            return;
        }
        for (int i = from; i <= candidates.length - (set.length - size); i++) {
            set[size] = candidates[i];
            tryEverySet(candidates, i + 1, set, size + 1, score + gain(candidates[i], set, size), best);
        }
    }

    private void grow(int seed, int[] candidates, int count, BestLinkedSet best) {
        int[] set = new int[count];
        BitSet taken = new BitSet();
        set[0] = seed;
        taken.set(seed);
        long score = 0;
        for (int size = 1; size < count; size++) {
            long bestGain = Long.MIN_VALUE;
            for (int candidate : candidates) {
                long gain = gain(candidate, set, size);
                if (!taken.get(candidate) && gain > bestGain) {
                    bestGain = gain;
                    set[size] = candidate;
                }
            }
            taken.set(set[size]);
            score += bestGain;
        }
        best.offer(set, score);
    }

    private long gain(int device, int[] others, int size) {
        List<Integer> row = scores.get(device);
        long gain = 0;
        for (int i = 0; i < size; i++) {
            gain += others[i] == device ? 0 : row.get(others[i]);
        }
        return gain;
    }

    private static final class BestLinkedSet {
        int[] set = {};
        long score = Long.MIN_VALUE;

        void offer(int[] candidate, long candidateScore) {
            if (candidateScore > score) {
                set = candidate.clone();
                score = candidateScore;
            }
        }
    }
}
