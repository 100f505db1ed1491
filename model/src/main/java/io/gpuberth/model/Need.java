package io.gpuberth.model;

import java.util.List;

/**
 * A pod's request for one resource name: an {@link Ask} for each container that wants it, and which devices the pod
 * accepts. A pod's needs make up its {@link Demand}.
 *
 * @param asks in the kubelet's order: init containers and sidecars, then app containers
 */
public record Need(String resource, List<Ask> asks, Selector selector) {
    public Need with(Selector newSelector) {
        return new Need(resource, asks, newSelector);
    }

    /** The most that the pod could hold on any one device of the pool. */
    public Load worstCase(Pool pool) {
        Load worst = Load.NONE;
        for (Device device : pool.devices()) {
            List<Grant> everything =
                    asks.stream().map(ask -> Grant.of(resource, ask, device)).toList();
            worst = worst.max(new Allocation(everything).footprint(resource).getOrDefault(device.id(), Load.NONE));
        }
        return worst;
    }
}
