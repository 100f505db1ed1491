package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Selector;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.scheduler.cache.NodeView;
import org.jspecify.annotations.Nullable;

/**
 * Where a DRA driver serves a resource, the scheduler picks the devices itself. It gives whole ones, and knows none of
 * the annotations that choose among them.
 */
record DraConstraint(PodInfo pod, QuotaHeadroom headroom) implements Constraint {
    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        for (Need need : pod.demand().needs()) {
            if (node.draResources().contains(need.resource())) {
                String served = "a DRA driver serves the node's " + need.resource();
                if (!need.asks().stream().allMatch(Ask::acceptsWhole)) {
                    return Refusal.never(
                            Reason.CANNOT_SHARE, need.resource(), served + ", and gives whole devices only");
                }
                if (!need.selector().equals(Selector.ANY)) {
                    return Refusal.never(
                            Reason.CANNOT_STEER, need.resource(), served + ", and ignores the pod's choice of devices");
                }
            }
        }
        return headroom.checkLeast(pod.demand(), state);
    }

    /** What is left for Berth to place on the node. */
    Demand rest(NodeView node) {
        Demand all = pod.demand();
        return new Demand(
                all.needs().stream()
                        .filter(need -> !node.draResources().contains(need.resource()))
                        .toList(),
                all.host(),
                all.preference());
    }
}
