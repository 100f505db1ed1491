package io.gpuberth.report.simulate;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.model.replay.Eligibility;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The nodes that each pod's selector, required node affinity and tolerations allow. */
record MatchedNodes(List<BitSet> byPod) implements Eligibility {
    static MatchedNodes of(List<NodeMatcher> pods, List<ReplayNode> nodes) {
        Map<NodeMatcher, BitSet> known = new HashMap<>();
        return new MatchedNodes(pods.stream()
                .map(pod -> known.computeIfAbsent(pod, matcher -> matching(matcher, nodes)))
                .toList());
    }

    @Override
    public boolean allows(int pod, int node) {
        return byPod.get(pod).get(node);
    }

    long podsWithoutNodes() {
        return byPod.stream().filter(BitSet::isEmpty).count();
    }

    private static BitSet matching(NodeMatcher matcher, List<ReplayNode> nodes) {
        BitSet matching = new BitSet();
        for (int at = 0; at < nodes.size(); at++) {
            NodeFacts facts = nodes.get(at).facts();
            matching.set(at, facts == null || matcher.matches(facts));
        }
        return matching;
    }
}
