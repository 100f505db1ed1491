package io.gpuberth.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The MiB that the pods of a run ask for: first those in the scheduler's queue, then those of the timed calls. */
record PodSizes(List<Integer> queue, List<Integer> calls) {
    static final int SMALLEST = 1000;
    static final int LARGEST = 16_000;
    /** Leaves a third of all sizes for the calls. */
    static final int LONGEST_QUEUE = 10_000;

    /** An extender that remembers its answers soon knows them all. */
    static PodSizes seven(int queueLength) {
        List<Integer> sizes =
                IntStream.of(1, 2, 4, 6, 8, 12, 16).mapToObj(gib -> gib * 1024).toList();
        return new PodSizes(
                new Random(1)
                        .ints(queueLength, 0, sizes.size())
                        .mapToObj(sizes::get)
                        .toList(),
                sizes);
    }

    /** No size comes twice, so the calls do not prepare an extender for the queue. */
    static PodSizes allDifferent(int queueLength) {
        var sizes =
                new ArrayList<>(IntStream.rangeClosed(SMALLEST, LARGEST).boxed().toList());
        Collections.shuffle(sizes, new Random(1));
        return new PodSizes(sizes.subList(0, queueLength), sizes.subList(queueLength, sizes.size()));
    }

    int ofCall(int call) {
        return calls.get(call % calls.size());
    }

    /** The smallest quota that admits the whole queue, and also the pod of any one call. */
    int tightestQuota() {
        return Math.max(queue.stream().mapToInt(Integer::intValue).sum(), Collections.max(calls));
    }
}
