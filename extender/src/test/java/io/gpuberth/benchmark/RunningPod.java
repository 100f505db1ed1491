package io.gpuberth.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** A pod that holds part of a card before a run begins. */
record RunningPod(String node, int card, int mebibytes) {
    static final int PER_NODE = 4;

    /** On random cards and of random sizes, so that hardly two nodes are alike. The same on every call. */
    static List<RunningPod> on(List<String> nodes) {
        var random = new Random(1);
        var cards = new ArrayList<>(IntStream.range(0, NodeKind.CARDS).boxed().toList());
        var pods = new ArrayList<RunningPod>();
        for (String node : nodes) {
            Collections.shuffle(cards, random);
            for (int card : cards.subList(0, PER_NODE)) {
                pods.add(new RunningPod(node, card, random.nextInt(PodSizes.SMALLEST, PodSizes.LARGEST + 1)));
            }
        }
        return pods;
    }

    String name() {
        return node + "-card-" + card;
    }
}
