package io.gpuberth.report.explain;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One pod against one node.
 *
 * @param state the node as this pod finds it
 * @param refusal Berth's own
 * @param outside the scheduler's
 */
record NodeResult(
        NodeView node, NodeState state, @Nullable Refusal refusal, List<Explanation.Barrier> outside, double nearness) {
    static final Comparator<NodeResult> NEAREST_FIRST = Comparator.comparingInt(NodeResult::tier)
            .thenComparing(Comparator.comparingDouble(NodeResult::nearness).reversed())
            .thenComparing(NodeResult::reason, Comparator.nullsFirst(Comparator.reverseOrder()))
            .thenComparing(result -> result.node().name());

    boolean fits() {
        return refusal == null && outside.isEmpty();
    }

    boolean lacksTheDevices() {
        return refusal != null && refusal.reason() == Reason.NO_DEVICES;
    }

    /** Whether nothing but other pods, or the request's size, keeps the pod off. */
    boolean isEligible() {
        return outside.stream().allMatch(barrier -> barrier.code().equals(SchedulerChecks.TOTALS));
    }

    /** A node without the devices is out of the question, so nothing else about it is worth telling. */
    List<Explanation.Barrier> barriers() {
        Stream<Explanation.Barrier> own = Stream.ofNullable(refusal)
                .map(each -> new Explanation.Barrier(each.reason().label(), false, RefusalMessages.of(each)));
        return (lacksTheDevices() ? own : Stream.concat(own, outside.stream())).toList();
    }

    private int tier() {
        if (refusal == null) {
            return fits() ? 0 : isEligible() ? 1 : 2;
        }
        if (isEligible()) {
            return refusal.resolvable() || nearness > 0 ? 1 : lacksTheDevices() ? 5 : 3;
        }
        return lacksTheDevices() ? 5 : 4;
    }

    private @Nullable Reason reason() {
        return refusal == null ? null : refusal.reason();
    }
}
