package io.gpuberth.model.replay;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import java.util.List;

/**
 * The best-fit baseline of Weng et al.: the node with the least CPU and devices left, each as a share of the most
 * that any node has, in whole points out of 100.
 */
record BestFitPolicy(long mostMilliCpu, int mostDevices) implements ReplayPolicy {
    static BestFitPolicy among(List<NodeState> nodes) {
        return new BestFitPolicy(
                nodes.stream().mapToLong(node -> node.allocatable().milliCpu()).reduce(1, Math::max),
                nodes.stream().mapToInt(ReplayNodes::devices).reduce(1, Math::max));
    }

    @Override
    public double cost(NodeState node, Demand demand) {
        if (!(place(node, demand) instanceof Allocation allocation)) {
            return Double.POSITIVE_INFINITY;
        }
        NodeState after = node.with(allocation, demand.host());
        double cpu = (double) after.free().milliCpu() / mostMilliCpu;
        double devices = (ReplayNodes.devices(after) - ReplayNodes.allocated(after)) / mostDevices;
        return -Math.floor(100 * (1 - (cpu + devices) / 2) + 1e-9);
    }

    @Override
    public Outcome place(NodeState node, Demand demand) {
        return Fit.sketch(
                node,
                demand,
                (state, pod, pool, at, load) ->
                        -pool.loads().get(at).shareOf(pool.devices().get(at).capacity()));
    }
}
