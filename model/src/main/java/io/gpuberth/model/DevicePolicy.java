package io.gpuberth.model;

/** Ranks the devices of one node that fit a container. It never decides whether one fits. */
@FunctionalInterface
public interface DevicePolicy {
    /** No preference: the first device that fits. */
    DevicePolicy FIRST = (node, demand, pool, device, load) -> 0;

    /**
     * What putting the load on the device costs. Lower is better.
     *
     * @param node without the pod
     * @param pool with the pod's earlier containers on it
     */
    double cost(NodeState node, Demand demand, Pool pool, int device, Load load);
}
