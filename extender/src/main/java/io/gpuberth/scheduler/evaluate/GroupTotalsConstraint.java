package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The pod leaves the CPU, memory and other totals that are planned for members of a group. The scheduler knows nothing
 * of them until it has chosen their node.
 */
record GroupTotalsConstraint(PodInfo pod, Assumptions assumptions) implements Constraint {
    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        if (node.heldUids().isEmpty() || node.heldUids().contains(pod.uid())) {
            return null;
        }
        List<PodInfo> coming = node.assumedPods().stream()
                .map(AssumedPod::pod)
                .filter(other ->
                        !other.uid().equals(pod.uid()) && !assumptions.absent().test(other))
                .toList();
        List<PodInfo> members = coming.stream()
                .filter(other ->
                        other.facts().group() != null && node.heldUids().contains(other.uid()))
                .toList();
        List<PodInfo> bound = node.boundPods().stream()
                .map(BoundPod::pod)
                .filter(assumptions.absent().negate())
                .toList();
        for (String resource : new TreeSet<>(node.facts().allocatable().keySet())) {
            long asked = pod.facts().spec().request(resource);
            if (asked > 0
                    && requested(members, resource) > 0
                    && !node.draResources().contains(resource)) {
                // Binds that are under way need no room yet if they are later ones, and will be judged in their turn.
                long taken = requested(bound, resource) + requested(assumptions.binding() ? members : coming, resource);
                if (asked > node.facts().allocatable(resource) - taken) {
                    return new Refusal(
                            Reason.RESERVED,
                            resource,
                            true,
                            "the node's free " + resource + " is kept for a member of a group");
                }
            }
        }
        return null;
    }

    private static long requested(List<PodInfo> pods, String resource) {
        return pods.stream()
                .mapToLong(each -> each.facts().spec().request(resource))
                .sum();
    }
}
