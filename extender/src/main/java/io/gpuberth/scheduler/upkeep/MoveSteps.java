package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.MoveConsent;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.Fit;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Moves one pod at a time: the next is evicted once the last has gone and its replacement is bound. */
record MoveSteps(ClusterCache cache, RoomOptions options) {
    /** On a node: when automatic moves off it last began. */
    static final String LAST_AUTOMATIC = "gpuberth.io/last-automatic-defrag";

    PlanStep next(RoomPlan plan, NodeView node, Instant now) {
        if (!plan.approved()) {
            // All nodes come in one watch, so of two plans, whoever sees the later one sees both.
            return options.automaticDefrag() && mayStartAutomaticMoves(node.name(), now)
                    ? new PlanStep.ApproveStep()
                    : new PlanStep.EndStep();
        }
        RoomPlan.PodIdentity wanted = plan.waiting();
        PodInfo waiting = wanted == null ? null : cache.pod(wanted.ref(), wanted.uid());
        boolean waits =
                waiting != null && !waiting.facts().bound() && !waiting.facts().deleting();
        for (RoomPlan.Victim victim : plan.victims()) {
            PodInfo pod = cache.pod(victim.pod().ref(), victim.pod().uid());
            if (pod != null && pod.facts().deleting()) {
                return PlanStep.awaitTermination(node);
            }
            if (pod != null) {
                return wanted != null && !waits
                        ? new PlanStep.EndStep()
                        : evictIfStillRight(plan, victim, pod, node, waiting);
            }
            if (!cache.movingPods().isReplaced(plan, victim)) {
                return new PlanStep.BlockedStep(
                        "no replacement of " + victim.pod().ref() + " has been placed", PlanStep.PATIENTLY);
            }
        }
        if (waiting != null && waits && !isExpected(node, waiting)) {
            return new PlanStep.BlockedStep(
                    "the moves have left no room for " + waiting.facts().ref(), PlanStep.BRIEFLY);
        }
        return waits
                ? new PlanStep.BlockedStep(
                        "the room is free, but the scheduler has not placed the waiting pod", PlanStep.PATIENTLY)
                : new PlanStep.EndStep();
    }

    /** No automatic moves are under way but those off this node, and the cool-down is over. */
    boolean mayStartAutomaticMoves(String node, Instant now) {
        return cache.nodes().stream()
                .map(NodeView::facts)
                .noneMatch(each -> isCoolingDown(each, now)
                        || (!each.name().equals(node)
                                && RoomPlan.of(each)
                                        .filter(plan -> plan.cause() == RoomPlan.PlanCause.AUTOMATIC_DEFRAG)
                                        .isPresent()));
    }

    private boolean isCoolingDown(NodeFacts node, Instant now) {
        try {
            return node.annotations().containsKey(LAST_AUTOMATIC)
                    && Instant.parse(node.annotation(LAST_AUTOMATIC))
                            .plus(options.defragCoolDown())
                            .isAfter(now);
        } catch (DateTimeParseException notBerths) {
            return false;
        }
    }

    private PlanStep evictIfStillRight(
            RoomPlan plan, RoomPlan.Victim victim, PodInfo pod, NodeView node, @Nullable PodInfo waiting) {
        if (!pod.facts().node().equals(plan.node())) {
            return new PlanStep.BlockedStep(pod.facts().ref() + " is not on the node", Duration.ZERO);
        }
        MoveConsent consent = MoveConsent.of(pod.facts());
        if (victim.replacement() != null
                && (consent == MoveConsent.REFUSED
                        || (plan.cause() == RoomPlan.PlanCause.AUTOMATIC_DEFRAG && consent != MoveConsent.GIVEN))) {
            return new PlanStep.BlockedStep(pod.facts().ref() + " has opted out", Duration.ZERO);
        }
        if (waiting != null && Intent.of(waiting.facts()).isPresent()) {
            return new PlanStep.WaitStep();
        }
        if (waiting != null && node.reservationOf(waiting).isEmpty()) {
            return new PlanStep.BlockedStep(
                    "the moves would no longer make room for " + waiting.facts().ref(), PlanStep.BRIEFLY);
        }
        RoomPlan.Replacement replacement = victim.replacement();
        if (replacement != null && !hasRoom(cache.view(replacement.node()), pod)) {
            return new PlanStep.BlockedStep(
                    pod.facts().ref() + " no longer fits on node " + replacement.node(), PlanStep.BRIEFLY);
        }
        return new PlanStep.EvictStep(List.of(pod));
    }

    private static boolean isExpected(NodeView node, PodInfo pod) {
        return node.reservationOf(pod).isPresent()
                || node.assumedPods().stream().anyMatch(each -> each.pod().uid().equals(pod.uid()));
    }

    /** A reservation is made over binds of no higher priority, but those may have chosen their devices already. */
    private static boolean hasRoom(@Nullable NodeView target, PodInfo pod) {
        return target != null
                && target.lacking(pod).isEmpty()
                && target.reservationOf(pod)
                        .filter(reserved -> Fit.check(
                                        target.without(Set.of(pod.uid())).offered(),
                                        reserved.pod().demand())
                                == null)
                        .isPresent();
    }
}
