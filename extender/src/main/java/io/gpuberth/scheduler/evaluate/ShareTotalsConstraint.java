package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler is told to ignore resources such as a card's memory, but a kubelet enforces every total that its node
 * advertises. That total may be another program's, or 0 just after the kubelet has registered.
 *
 * @param resources those of them that the pod requests
 * @param absent the pods that a trial leaves out
 */
record ShareTotalsConstraint(PodInfo pod, List<String> resources, Predicate<PodInfo> absent) implements Constraint {
    /** More than all the pods of a node can request, so that nothing need be added up. */
    private static final long AMPLE = 1_000_000_000_000L;

    static ShareTotalsConstraint of(PodInfo pod, Vendors vendors, Predicate<PodInfo> absent) {
        return new ShareTotalsConstraint(
                pod,
                vendors.resources().stream()
                        .filter(resource -> resource.role() != ManagedResource.Role.ADVERTISED)
                        .map(ManagedResource::name)
                        .filter(name -> pod.facts().spec().request(name) > 0)
                        .toList(),
                absent);
    }

    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        for (String resource : resources) {
            long total = node.facts().allocatable().getOrDefault(resource, Long.MAX_VALUE);
            long asked = pod.facts().spec().request(resource);
            if (asked > total || (total < AMPLE && asked > total - requestedByOthers(node, resource))) {
                return Refusal.never(Reason.SHARE_TOTAL, resource);
            }
        }
        return null;
    }

    private long requestedByOthers(NodeView node, String resource) {
        return node.boundPods().stream()
                .map(BoundPod::pod)
                .filter(other -> !other.uid().equals(pod.uid()) && !absent.test(other))
                .mapToLong(other -> other.facts().spec().request(resource))
                .sum();
    }
}
