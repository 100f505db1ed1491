package io.gpuberth.model.policy;

import io.gpuberth.model.Demand;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;

/** {@code binpack} prefers what ends up fullest, and {@code spread} what ends up emptiest. */
enum FullnessPolicy implements ScoringPolicy {
    BINPACK(-1),
    SPREAD(1);

    private final int sign;

    FullnessPolicy(int sign) {
        this.sign = sign;
    }

    @Override
    public double cost(NodeState before, NodeState after, Demand demand) {
        double fill = 0;
        for (Need need : demand.needs()) {
            Pool pool = after.pool(need.resource());
            fill += pool == null ? 0 : pool.fill();
        }
        return sign * fill;
    }

    @Override
    public double cost(NodeState node, Demand demand, Pool pool, int device, Load load) {
        return sign
                * pool.loads()
                        .get(device)
                        .plus(load)
                        .shareOf(pool.devices().get(device).capacity());
    }
}
