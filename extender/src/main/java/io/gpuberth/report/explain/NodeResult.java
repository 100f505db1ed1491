package io.gpuberth.report.explain;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.model.Demand;
import io.gpuberth.model.DeviceAffinity;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.explain.Nearness;
import io.gpuberth.report.explain.SchedulerChecks.SchedulerRefusal;
import io.gpuberth.report.explain.SchedulerChecks.SchedulerRule;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One pod against one node.
 *
 * @param state the node as this pod finds it
 * @param refusal Berth's own
 * @param quota what the quota would say once {@code refusal} no longer held
 * @param affinity what device affinity would say then
 * @param nearness see {@link Nearness}
 */
record NodeResult(
        NodeView node,
        NodeState state,
        @Nullable Refusal refusal,
        @Nullable Refusal quota,
        @Nullable Refusal affinity,
        List<SchedulerRefusal> schedulerRefusals,
        double nearness) {
    static final Comparator<NodeResult> NEAREST_FIRST = Comparator.comparingInt(NodeResult::tier)
            .thenComparing(Comparator.comparingDouble(NodeResult::nearness).reversed())
            .thenComparing(NodeResult::reason, Comparator.nullsFirst(Comparator.reverseOrder()))
            .thenComparing(NodeResult::name);

    String name() {
        return node.name();
    }

    boolean passesScheduler() {
        return schedulerRefusals.isEmpty();
    }

    Explanation.NodeVerdict verdict(Demand demand, DeviceAffinity affinity) {
        return new Explanation.NodeVerdict(
                name(), fits(), barriers(), isDown() ? List.of() : DeviceVerdicts.of(state, demand, affinity));
    }

    boolean fits() {
        return refusal == null && passesScheduler();
    }

    boolean lacksTheDevices() {
        return refusal != null && (refusal.reason() == Reason.NO_DEVICES || refusal.reason() == Reason.OUT_OF_SCOPE);
    }

    /** Whether nothing but other pods, or the request's size, keeps the pod off. */
    boolean isEligible() {
        return schedulerRefusals.stream().allMatch(each -> each.rule() == SchedulerRule.TOTALS);
    }

    List<Explanation.Barrier> barriers() {
        return Stream.concat(
                        refusals().map(Explanation.Barrier::of),
                        schedulerRefusals.stream().map(Explanation.Barrier::of))
                .toList();
    }

    /** Every barrier, without advice. Only for a node that does not fit. */
    String causes() {
        return Stream.concat(
                        refusals().map(RefusalMessages::cause),
                        schedulerRefusals.stream().map(SchedulerRefusal::message))
                .collect(Collectors.joining(", and "));
    }

    boolean isDown() {
        return SchedulerChecks.isDown(node.facts());
    }

    /** What a node that is down last said of its devices counts for nothing. */
    private Stream<Refusal> refusals() {
        return isDown() && !lacksTheDevices()
                ? Stream.empty()
                : Stream.of(refusal, affinity, quota).filter(Objects::nonNull);
    }

    /** 0 fits, 1 lacks only room, 2 only the scheduler refuses, 3 only Berth, 4 both, 5 is down, 6 has no such devices. */
    private int tier() {
        if (lacksTheDevices() || isDown()) {
            return lacksTheDevices() ? 6 : 5;
        }
        if (refusal == null) {
            return fits() ? 0 : isEligible() ? 1 : 2;
        }
        if (isEligible()) {
            return refusal.resolvable() || nearness > 0 ? 1 : 3;
        }
        return 4;
    }

    private @Nullable Reason reason() {
        return refusal == null ? null : refusal.reason();
    }
}
