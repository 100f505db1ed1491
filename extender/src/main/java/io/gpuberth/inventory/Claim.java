package io.gpuberth.inventory;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.NodeState;
import io.gpuberth.vendor.KnownPod;

/** A pod on its way to a node, and the devices that it is expected to get. Bind chooses again for itself. */
public record Claim(KnownPod pod, Allocation plan) {
    NodeState addTo(NodeState node) {
        return node.with(plan, pod.demand().host());
    }
}
