package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.explain.Nearness;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.report.explain.SchedulerChecks.SchedulerRefusal;
import io.gpuberth.report.explain.SchedulerChecks.SchedulerRule;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pod against the nodes of a {@link TrialCluster}: by the code that serves filter, and by the scheduler's checks. */
final class PodTrial {
    private static final SchedulerRefusal KEPT_APART = new SchedulerRefusal(
            SchedulerRule.OTHER_REPLICA,
            "",
            "pod anti-affinity or a host port keeps it apart from another pod of the file");

    private static final Set<Reason> BY_AFFINITY = Set.of(Reason.DEVICE_AFFINITY, Reason.DEVICE_ANTI_AFFINITY);

    private final PodInfo pod;
    private final TrialCluster cluster;
    private final List<RemedyStep> mended;
    private final PodEvaluation evaluation;
    private final SchedulerChecks checks;

    PodTrial(PodInfo pod, TrialCluster cluster) {
        this(pod, cluster, List.of(), false);
    }

    /** Of the steps, those that change a node count as done. */
    PodTrial(PodInfo pod, TrialCluster cluster, List<RemedyStep> mended, boolean withoutQuota) {
        this.pod = pod;
        this.cluster = cluster;
        this.mended = mended;
        this.evaluation = withoutQuota ? cluster.evaluate(pod).within(QuotaHeadroom.UNLIMITED) : cluster.evaluate(pod);
        this.checks = new SchedulerChecks(pod, cluster.cache());
    }

    PodEvaluation evaluation() {
        return evaluation;
    }

    /** Nearest first. A faulty pod is tried nowhere. */
    List<NodeResult> on(List<NodeView> nodes) {
        return pod.fault().isEmpty()
                ? nodes.stream().map(this::on).sorted(NodeResult.NEAREST_FIRST).toList()
                : List.of();
    }

    NodeResult on(NodeView known) {
        NodeView node = cluster.view(known);
        Refusal refusal = evaluation.refusal(node);
        if (refusal == null) {
            refusal = lastingHandOffTrouble(node);
        }
        NodeState state = node.withReservations(node.offeredTo(pod), pod);
        if (refusal != null && (refusal.reason() == Reason.NO_DEVICES || refusal.reason() == Reason.OUT_OF_SCOPE)) {
            return new NodeResult(node, state, refusal, null, null, List.of(), 0);
        }
        List<SchedulerRefusal> byScheduler = new ArrayList<>(checks.on(node));
        byScheduler.removeIf(each -> isMended(each, node));
        if (cluster.keepsApart(pod, node)) {
            byScheduler.add(KEPT_APART);
        }
        if (refusal == null && byScheduler.isEmpty()) {
            // A plugin may advertise fewer devices than it lists, and the scheduler goes by that count.
            byScheduler.addAll(
                    checks.totals(node, resource -> !node.draResources().contains(resource)));
        }
        Refusal quota = refusal == null || refusal.reason() == Reason.QUOTA
                ? null
                : evaluation.headroom().checkLeast(pod.demand(), state);
        return new NodeResult(
                node,
                state,
                refusal,
                quota,
                affinityBehind(refusal, node),
                byScheduler,
                Nearness.of(state, pod.demand()));
    }

    /** What device affinity would say if the devices had room. */
    private @Nullable Refusal affinityBehind(@Nullable Refusal first, NodeView node) {
        if (first == null
                || BY_AFFINITY.contains(first.reason())
                || (pod.selectors().isEmpty() && !node.repels())) {
            return null;
        }
        Refusal withRoom = evaluation.refusal(node, node.idle());
        return withRoom != null && BY_AFFINITY.contains(withRoom.reason()) ? withRoom : null;
    }

    private boolean isMended(SchedulerRefusal refusal, NodeView node) {
        return (refusal.rule() == SchedulerRule.CORDON
                        && mended.contains(RemedyStep.of(RemedyStep.StepAction.UNCORDON, node.name())))
                || (refusal.rule() == SchedulerRule.DRA
                        && mended.contains(RemedyStep.of(RemedyStep.StepAction.ADVERTISE, refusal.subject())));
    }

    /**
     * A snapshot cannot tell how long a hand-off, or the pause after a failed one, has lasted. A replica can, and the
     * scheduler quotes its refusal on the pod.
     */
    private @Nullable Refusal lastingHandOffTrouble(NodeView node) {
        Stream<Refusal> failing = node.handOffs().retryAt().keySet().stream()
                .map(resource -> Refusal.never(Reason.ADMISSION_FAILED, resource));
        Stream<Refusal> stalled = Stream.of(Refusal.never(Reason.HAND_OFF_STALLED, ""))
                .filter(each -> node.handOffs().occupied(cluster.cache().lanes(pod, node)));
        return Stream.concat(failing, stalled)
                .filter(each -> RefusalMessages.isQuotedOn(pod.facts(), each))
                .findFirst()
                .orElse(null);
    }
}
