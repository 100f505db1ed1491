package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The room and quota that every replica keeps for pods that are not bound yet: reservations, pods whose volume is being
 * made, and the members of a group that has started. Other binds and holds are brief, or known to one replica alone.
 */
record KeptCapacity(ClusterCache cache) {
    QuotaHeadroom headroom(PodInfo pod) {
        return cache.quotas().headroom(pod, assumed -> isKnownToAll(assumed.pod()), reservation -> true);
    }

    /** The node with only those assumed pods. */
    NodeView on(NodeView node) {
        Set<String> others = node.assumedPods().stream()
                .map(AssumedPod::pod)
                .filter(pod -> !isKnownToAll(pod))
                .map(PodInfo::uid)
                .collect(Collectors.toSet());
        return others.isEmpty() ? node : node.without(others);
    }

    /** Whether the pod has such room, or room is being made for it. A member whose planned room is gone has none. */
    boolean isKeptFor(PodInfo pod) {
        return !pod.facts().nominatedNode().isEmpty()
                || !cache.movingPods().plannedNode(pod).isEmpty()
                || cache.volumeClaims()
                        .provisioningNode(pod.facts())
                        .or(() -> cache.groups().plannedNode(pod))
                        .filter(node -> isKnownToAll(pod))
                        .map(cache::view)
                        .filter(node -> node.assumedPods().stream()
                                .anyMatch(assumed -> assumed.pod().uid().equals(pod.uid())))
                        .isPresent();
    }

    private boolean isKnownToAll(PodInfo pod) {
        return cache.volumeClaims().provisioningNode(pod.facts()).isPresent()
                || cache.groups().isPromised(pod);
    }
}
