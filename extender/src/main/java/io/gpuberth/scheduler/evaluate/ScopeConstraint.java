package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.NodeView;
import org.jspecify.annotations.Nullable;

/** Berth gives out devices only on the nodes that it serves. */
record ScopeConstraint(PodInfo pod) implements Constraint {
    private static final Refusal OUTSIDE = Refusal.never(Reason.OUT_OF_SCOPE, "");

    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        return node.served() || !pod.managed() ? null : OUTSIDE;
    }
}
