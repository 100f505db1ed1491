package io.gpuberth.scheduler.evaluate;

import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The node's devices have room for the pod. */
record DeviceFitConstraint(Demand demand, NodeMemo<Optional<Refusal>> memo) implements Constraint {
    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        return memo.get(node, state, () -> Optional.ofNullable(Fit.check(state, demand)))
                .orElse(null);
    }
}
