package io.gpuberth.model.replay;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Host;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.policy.Policies;
import java.util.Random;

/** A policy as a replay needs it. Whatever it prefers, {@link Fit} says what fits. */
interface ReplayPolicy {
    /** Lower is better; infinite when the pod does not fit. It must depend on its arguments alone. */
    double cost(NodeState node, Demand demand);

    Outcome place(NodeState node, Demand demand);

    /** Whether a tie is settled by lot, rather than for the first node. */
    default boolean drawsLots() {
        return false;
    }

    /** The policies that serve. */
    record BerthPolicy(Policies policies) implements ReplayPolicy {
        @Override
        public double cost(NodeState node, Demand demand) {
            return policies.cost(node, demand);
        }

        @Override
        public Outcome place(NodeState node, Demand demand) {
            return policies.place(node, demand);
        }
    }

    /** Any node that fits, and any device. */
    record RandomPolicy(Random random) implements ReplayPolicy {
        @Override
        public double cost(NodeState node, Demand demand) {
            return Fit.check(node, demand) == null ? 0 : Double.POSITIVE_INFINITY;
        }

        @Override
        public Outcome place(NodeState node, Demand demand) {
            return Fit.place(node, demand, (state, pod, pool, device, load) -> random.nextDouble());
        }

        @Override
        public boolean drawsLots() {
            return true;
        }
    }

    /** kube-scheduler's own choice for a pod without devices: least-allocated plus balanced allocation. */
    record KubeSchedulerPolicy() implements ReplayPolicy {
        @Override
        public double cost(NodeState node, Demand demand) {
            Host free = node.free().minus(demand.host());
            double cpu =
                    (double) free.milliCpu() / Math.max(1, node.allocatable().milliCpu());
            double memory =
                    (double) free.memoryBytes() / Math.max(1, node.allocatable().memoryBytes());
            int leastAllocated = ((int) (100 * cpu) + (int) (100 * memory)) / 2;
            int balanced = (int) (100 * (1 - Math.abs(cpu - memory) / 2));
            return -(leastAllocated + balanced);
        }

        @Override
        public Outcome place(NodeState node, Demand demand) {
            return Allocation.NONE;
        }

        @Override
        public boolean drawsLots() {
            return true;
        }
    }
}
