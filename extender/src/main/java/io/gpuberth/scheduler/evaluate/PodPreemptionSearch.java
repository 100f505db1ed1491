package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Victims for one pod anywhere in the cluster, beside the plans of other pods. It reads memory only, on any thread. */
public final class PodPreemptionSearch {
    /** @param rivalled a pod on its way closed some node, so that the offer will be out of date once that pod is bound */
    public record PreemptionFinding(Optional<PreemptionSearch.PreemptionChoice> choice, boolean rivalled) {}

    private PodPreemptionSearch() {}

    /**
     * @param offer null if this replica has had no filter call for the pod
     * @param spared the UIDs of pods that may not be evicted
     */
    public static PreemptionFinding choose(
            NodeEvaluator evaluator,
            PodInfo pod,
            @Nullable FilterOffer offer,
            Predicate<NodeView> usable,
            Set<String> spared) {
        PodEvaluation evaluation = evaluator.evaluate(pod);
        if (evaluation.overQuota()) {
            return new PreemptionFinding(Optional.empty(), false);
        }
        List<NodeView> nodes = List.copyOf(evaluator.cache.nodes());
        Set<String> closed = offer == null ? Set.of() : offer.rivals().closedNodes(pod, nodes);
        Predicate<PodFacts> mayEvict = other -> !spared.contains(other.uid())
                && (offer == null || !offer.partners().test(other));
        return new PreemptionFinding(
                new PreemptionSearch(evaluator.cache, evaluation, pod, mayEvict)
                        .after(nodes.stream().flatMap(node -> PreemptionSearch.victimsOfOthers(node, pod)))
                        .choose(nodes.stream()
                                .filter(node -> usable.test(node) && !closed.contains(node.name()))
                                .toList()),
                !closed.isEmpty());
    }
}
