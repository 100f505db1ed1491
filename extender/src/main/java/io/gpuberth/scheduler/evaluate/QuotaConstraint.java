package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The namespace's quota covers what the pod would be charged on this node, which can depend on its cards' sizes. */
final class QuotaConstraint implements Constraint {
    private final PodInfo pod;
    private final QuotaHeadroom headroom;
    private final Policies policies;
    private final Function<NodeView, Demand> demandOn;
    private final boolean coveredOnAnyNode;

    QuotaConstraint(PodInfo pod, QuotaHeadroom headroom, Policies policies, Function<NodeView, Demand> demandOn) {
        this.demandOn = demandOn;
        this.pod = pod;
        this.headroom = headroom;
        this.policies = policies;
        this.coveredOnAnyNode = headroom.covers(pod.demand(), null);
    }

    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        if (coveredOnAnyNode || headroom.covers(pod.demand(), state)) {
            return null;
        }
        Refusal onAnyDevices = headroom.checkLeast(pod.demand(), state);
        return onAnyDevices == null
                        && policies.place(node.withReservations(state, pod), demandOn.apply(node))
                                instanceof Allocation plan
                ? headroom.check(plan)
                : onAnyDevices;
    }
}
