package io.gpuberth.model.policy;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.DevicePolicy;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Strategy;
import java.util.Objects;

/** The cluster's default policies. A pod's own choice wins over them, and so does a node's for its devices. */
public record Policies(Strategy amongNodes, Strategy amongDevices, Mix mix) {
    /** Outweighs any policy's cost, so that a smaller partition always wins. */
    private static final double COST_PER_PARTITION_GIB = 1e4;

    /** Outweighs all else, so that a pod that names H20 gets an H200 only when no H20 has room. */
    private static final double COST_PER_LOOSE_TYPE = 1e8;

    public Policies(Strategy amongNodes, Strategy amongDevices) {
        this(amongNodes, amongDevices, Mix.EMPTY);
    }

    /** This very object if it has that mix already, so that costs can be remembered by identity. */
    public Policies with(Mix newMix) {
        return newMix.equals(mix) ? this : new Policies(amongNodes, amongDevices, newMix);
    }

    public Outcome place(NodeState node, Demand demand) {
        return Fit.place(node, demand, devicePolicy(node, demand));
    }

    /** What placing the pod on the node costs; infinite when it does not fit. Lower is better. */
    public double cost(NodeState node, Demand demand) {
        if (!(Fit.sketch(node, demand, devicePolicy(node, demand)) instanceof Allocation allocation)) {
            return Double.POSITIVE_INFINITY;
        }
        double cost = policy(amongNodesFor(demand)).cost(node, node.with(allocation, demand.host()), demand);
        for (Grant grant : allocation.grants()) {
            cost += partitionCost(Objects.requireNonNull(node.pool(grant.resource())), grant.memory());
        }
        for (Need need : demand.needs()) {
            if (!need.selector().useTypes().isEmpty()) {
                Pool pool = Objects.requireNonNull(node.pool(need.resource()));
                for (Grant grant : allocation.of(need.resource())) {
                    cost += typeCost(need, pool.devices().get(pool.indexOf(grant.device())));
                }
            }
        }
        return cost;
    }

    Strategy amongNodesFor(Demand demand) {
        return Objects.requireNonNullElse(demand.preference().amongNodes(), amongNodes);
    }

    Strategy amongDevicesFor(NodeState node, Demand demand) {
        Strategy ofNode = Objects.requireNonNullElse(node.deviceStrategy(), amongDevices);
        return Objects.requireNonNullElse(demand.preference().amongDevices(), ofNode);
    }

    private DevicePolicy devicePolicy(NodeState node, Demand demand) {
        return policy(amongDevicesFor(node, demand));
    }

    private ScoringPolicy policy(Strategy strategy) {
        return switch (strategy) {
            case LEAST_WASTE -> new LeastWastePolicy(mix);
            case BINPACK -> FullnessPolicy.BINPACK;
            case SPREAD -> FullnessPolicy.SPREAD;
        };
    }

    static double partitionCost(Pool pool, long memory) {
        return pool.plugin().is(Plugin.Trait.PARTITIONED)
                ? COST_PER_PARTITION_GIB * ((double) memory * pool.plugin().memoryUnitBytes() / Plugin.GIB)
                : 0;
    }

    static double typeCost(Need need, Device device) {
        return need.selector().matchesLoosely(device.type()) ? COST_PER_LOOSE_TYPE : 0;
    }
}
