package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.NodeView;
import org.jspecify.annotations.Nullable;

/** The replacement of a pod that is being moved off a node does not come back to it. */
record MovedPodConstraint(PodInfo pod) implements Constraint {
    private static final Refusal MOVED_AWAY = Refusal.never(Reason.MOVED_AWAY, "");

    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        if (pod.facts().controller() == null
                || pod.facts().bound()
                || !node.facts().annotations().containsKey(RoomPlan.KEY)) {
            return null;
        }
        return RoomPlan.of(node.facts())
                        .filter(plan -> plan.keepsOff(pod.facts()))
                        .isPresent()
                ? MOVED_AWAY
                : null;
    }
}
