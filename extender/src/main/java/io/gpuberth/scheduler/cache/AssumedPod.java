package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.NodeState;

/** A pod on its way to a node, and the devices that it is expected to get. Bind chooses again for itself. */
public record AssumedPod(PodInfo pod, Allocation plan) {
    NodeState addTo(NodeState node) {
        return node.with(plan, pod.demand().host());
    }
}
