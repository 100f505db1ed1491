package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.NodeState;

/** A pod on its way to a node, and the devices that it is expected to get. Bind chooses again for itself. */
public record AssumedPod(PodInfo pod, Allocation plan) {
    NodeState addTo(NodeState node) {
        return node.with(plan, pod.demand().host());
    }

    /** Whether room that is kept for one pod is the other's: it is the same pod, or the replacement of one that is moving. */
    static boolean standsFor(PodInfo keptFor, PodInfo pod) {
        return keptFor.uid().equals(pod.uid())
                || (keptFor.facts().bound()
                        && !pod.facts().bound()
                        && pod.facts().controller() != null
                        && pod.facts().controller().equals(keptFor.facts().controller()));
    }
}
