package io.gpuberth.scheduler.evaluate;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.BitSet;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * What a filter call tells of a pod that it refused.
 *
 * @param nodes by index, as of the revision, those that passed the scheduler's own checks
 * @param partners the pods that its required affinity may count on
 */
public record FilterOffer(BitSet nodes, long revision, Predicate<PodFacts> partners, RivalRules rivals) {
    public static FilterOffer of(JsonNode manifest, BitSet nodes, long revision) {
        return new FilterOffer(nodes, revision, PreemptionSearch.partnersOf(manifest), RivalRules.read(manifest));
    }

    public boolean includes(NodeView node) {
        return node.createdAt() <= revision && nodes.get(node.index());
    }
}
