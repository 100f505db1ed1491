package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PreemptionSearch;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Checks a preemption afresh before each step, so that nobody is evicted whom the waiting pod no longer needs gone. */
record PreemptionSteps(ClusterCache cache, NodeEvaluator evaluator, boolean enabled) {
    PlanStep next(RoomPlan plan, PodInfo pod) {
        NodeView node = cache.view(plan.node());
        if (!enabled
                || pod.facts().deleting()
                || PreemptionSearch.ruledOut(pod.facts()).isPresent()) {
            return new PlanStep.EndStep();
        }
        if (Intent.of(pod.facts()).isPresent()) {
            return new PlanStep.WaitStep();
        }
        if (node == null) {
            return new PlanStep.BlockedStep("the node is gone", PlanStep.BRIEFLY);
        }
        Set<String> planned = plan.victimUids();
        boolean begun = node.boundPods().stream()
                        .map(BoundPod::pod)
                        .filter(each ->
                                planned.contains(each.uid()) && !each.facts().deleting())
                        .count()
                < planned.size();
        if (!begun && isSchedulerPreempting(cache, pod)) {
            return new PlanStep.EndStep();
        }
        // A bind that is under way may yet fail, and leave room that would spare a victim.
        if (node.assumedPods().stream()
                .anyMatch(other -> !node.heldUids().contains(other.pod().uid()))) {
            return new PlanStep.WaitStep();
        }
        boolean hasRoom = node.reservationOf(pod).isPresent() || node.heldUids().contains(pod.uid());
        Optional<List<PodInfo>> needed = new PreemptionSearch(
                        cache, evaluator.evaluate(pod), pod, other -> planned.contains(other.uid()))
                .choose(List.of(node))
                .map(PreemptionSearch.PreemptionChoice::victims);
        if (!hasRoom || needed.isEmpty()) {
            return new PlanStep.BlockedStep(
                    "evicting its victims would no longer make room, or would break a disruption budget",
                    begun && hasRoom ? PlanStep.PATIENTLY : PlanStep.BRIEFLY);
        }
        List<PodInfo> running = needed.get().stream()
                .filter(each ->
                        planned.contains(each.uid()) && !each.facts().deleting() && each.priority() < pod.priority())
                .toList();
        if (!running.isEmpty()) {
            return new PlanStep.EvictStep(running);
        }
        return needed.get().isEmpty() && node.heldUids().contains(pod.uid())
                ? new PlanStep.WaitStep()
                : needed.get().isEmpty()
                        ? new PlanStep.BlockedStep(
                                "the room is free, but the scheduler has not placed the pod there", PlanStep.PATIENTLY)
                        : PlanStep.awaitTermination(node);
    }

    /** A nomination that no longer has room behind it may stay on the pod, and must not stop Berth for good. */
    static boolean isSchedulerPreempting(ClusterCache cache, PodInfo pod) {
        NodeView node = cache.view(pod.facts().nominatedNode());
        return node != null
                && node.boundPods().stream()
                        .map(BoundPod::pod)
                        .anyMatch(other -> other.facts().deleting() && other.priority() < pod.priority());
    }
}
