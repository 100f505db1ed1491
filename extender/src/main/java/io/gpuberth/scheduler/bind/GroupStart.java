package io.gpuberth.scheduler.bind;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.bind.stored.GroupPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.evaluate.GroupPlacement;
import io.gpuberth.scheduler.evaluate.GroupSearch;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import java.util.Map;

/**
 * Step 6 for the first member of a group: it is bound only if all the others fit too.
 *
 * @param annotations what its Binding must carry besides its devices
 */
record GroupStart(Outcome outcome, Map<String, String> annotations) {
    /** For any pod. One that starts no group just gets its devices. */
    static GroupStart choose(ClusterCache cache, NodeEvaluator evaluator, NodeView node, PodInfo pod) {
        PodGroup group = cache.groups().starting(pod).orElse(null);
        if (group == null) {
            return new GroupStart(DeviceChoice.choose(evaluator, cache, node, pod), Map.of());
        }
        GroupSearch search = evaluator.searchForBind(group);
        GroupPlacement placement = search.placeOn(pod, node.name());
        if (placement.refusal() != null) {
            cache.expectGroup(group, Map.of());
            return new GroupStart(placement.refusal(), Map.of());
        }
        Outcome alone = DeviceChoice.choose(evaluator, cache, search.view(node), pod);
        if (alone instanceof Refusal) {
            return new GroupStart(alone, Map.of());
        }
        // The planned devices leave the others their room, but may count on a partner that is not bound yet.
        Allocation planned = requireNonNull(placement.devices().get(pod.uid()));
        boolean allowed =
                evaluator.evaluateForBind(pod).affinity(search.view(node)).allows(node.idle(), planned);
        cache.expectGroup(group, placement.nodes());
        return new GroupStart(
                allowed ? planned : alone,
                Map.of(GroupPlan.KEY, GroupPlan.write(pod.uid(), placement.nodes(), placement.devices())));
    }
}
