package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.NodeView;
import org.jspecify.annotations.Nullable;

/** The pod leaves the room that a preemption has made for a pod of no lower priority. */
record NominatedPodsConstraint(PodInfo pod) implements Constraint {
    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        Refusal refusal =
                node.reservations().isEmpty() ? null : Fit.check(node.withReservations(state, pod), pod.demand());
        return refusal == null || refusal.reason() == Reason.SEARCH_LIMIT
                ? refusal
                : Refusal.busy(Reason.RESERVED, refusal.resource()).shortOf(refusal.shortfalls());
    }
}
