package io.gpuberth.scheduler.extender;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.evaluate.GroupPlacement;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Filter's part for a member of a group: it gets its planned node, or none while the group cannot start whole. */
record GroupFilter(VerbParts parts) {
    /** Returns the nodes that pass, and brings {@code refused} into line with them. */
    List<String> narrow(PodInfo pod, List<String> fitting, Map<Refusal, List<String>> refused) {
        ClusterCache cache = parts.cache();
        PodGroup group = cache.groups().starting(pod).orElse(null);
        Optional<String> planned = cache.groups().plannedNode(pod).filter(fitting::contains);
        if (planned.isPresent() && (group == null || group.missing() == 0)) {
            return List.of(planned.get());
        }
        Set<String> offered = new HashSet<>(fitting);
        refused.values().forEach(offered::addAll);
        // An autoscaler's simulation offers made-up nodes, and binds nothing.
        if (group == null || offered.stream().allMatch(name -> cache.view(name) == null)) {
            return fitting;
        }
        GroupPlacement placement = parts.evaluator().search(group).placeAmong(pod, offered);
        Refusal refusal = placement.refusal();
        if (refusal == null) {
            parts.roomHolder().holdGroup(group, placement.nodes());
            // Room that was held for another member may have refused it.
            String node = requireNonNull(placement.nodes().get(pod.uid()));
            refused.values().forEach(names -> names.remove(node));
            return List.of(node);
        }
        if (cache.groups().plannedNode(pod).isPresent()) {
            parts.roomHolder().holdGroup(group, Map.of());
        }
        if (!fitting.isEmpty()) {
            refused.put(refusal, fitting);
        }
        return List.of();
    }
}
