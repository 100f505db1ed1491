package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PreemptionSearch;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Checks a preemption afresh before each step, so that nobody is evicted whom the waiting pod no longer needs gone. */
record PreemptionSteps(ClusterCache cache, NodeEvaluator evaluator, boolean enabled) {
    PlanStep next(RoomPlan plan, PodInfo pod) {
        if (!enabled || pod.facts().deleting()) {
            return new PlanStep.EndStep();
        }
        if (!plan.approved()) {
            return new PlanStep.ApproveStep();
        }
        Optional<PodGroup> group = cache.groups().starting(pod);
        return group.isPresent() ? nextInGroup(plan, group.get()) : nextAlone(plan, pod, List.of());
    }

    /** A nomination that no longer has room behind it may stay on the pod, and must not stop Berth for good. */
    static boolean isSchedulerPreempting(ClusterCache cache, PodInfo pod) {
        NodeView node = cache.view(pod.facts().nominatedNode());
        return node != null
                && node.boundPods().stream()
                        .map(BoundPod::pod)
                        .anyMatch(other -> other.facts().deleting() && other.priority() < pod.priority());
    }

    /** One member's run evicts for all, and only while every member's plan would work. */
    private PlanStep nextInGroup(RoomPlan plan, PodGroup group) {
        List<RoomPlan> plans = group.members().stream()
                .flatMap(member -> RoomPlan.of(member.facts()).stream())
                .filter(other -> other.at() == plan.at())
                .toList();
        if (group.missing() > 0 || plans.size() < group.members().size() || !plans.contains(plan)) {
            return new PlanStep.BlockedStep("not every pod of its group has a plan", PlanStep.BRIEFLY);
        }
        if (!plans.get(0).equals(plan) || !plans.stream().allMatch(RoomPlan::approved)) {
            return new PlanStep.WaitStep();
        }
        List<PodInfo> victims = plans.stream()
                .flatMap(each -> each.victims().stream())
                .flatMap(victim -> Stream.ofNullable(
                        cache.pod(victim.pod().ref(), victim.pod().uid())))
                .distinct()
                .toList();
        Set<PodInfo> running = new LinkedHashSet<>();
        boolean terminating = false;
        for (int at = 0; at < plans.size(); at++) {
            PlanStep step = nextAlone(plans.get(at), group.members().get(at), victims);
            if (step instanceof PlanStep.EvictStep evict) {
                running.addAll(evict.victims());
            } else if (step instanceof PlanStep.TerminationStep) {
                terminating = true;
            } else if (!step.equals(NOT_PLACED)) {
                return step;
            }
        }
        return !running.isEmpty()
                ? new PlanStep.EvictStep(List.copyOf(running))
                : terminating ? new PlanStep.TerminationStep() : NOT_PLACED;
    }

    private static final PlanStep NOT_PLACED = new PlanStep.BlockedStep(
            "the room is free, but the scheduler has not placed the pod there", PlanStep.PATIENTLY);

    /** {@code ofGroup} are the victims of all the plans of the pod's group. */
    private PlanStep nextAlone(RoomPlan plan, PodInfo pod, List<PodInfo> ofGroup) {
        NodeView node = cache.view(plan.node());
        if (!plan.victims().isEmpty() && PreemptionSearch.ruledOut(pod.facts()).isPresent()) {
            return new PlanStep.EndStep();
        }
        if (Intent.of(pod.facts()).isPresent()) {
            return new PlanStep.WaitStep();
        }
        if (node == null) {
            return new PlanStep.BlockedStep("the node is gone", PlanStep.BRIEFLY);
        }
        // One member's run evicts for the whole group, and has read no manifest but its own.
        if (pod.facts().group() != null
                && !PodGroup.membership(pod).rules().matcher().matches(node.facts())) {
            return PlanStep.mayNotRun(pod.facts().ref(), node);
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
        boolean held = node.heldUids().contains(pod.uid());
        boolean hasRoom = held || node.reservationOf(pod).isPresent();
        Optional<List<PodInfo>> needed = new PreemptionSearch(
                        cache, evaluator.evaluate(pod), pod, other -> planned.contains(other.uid()))
                .after(ofGroup.stream().filter(other -> !planned.contains(other.uid())))
                .choose(List.of(node))
                .map(PreemptionSearch.PreemptionChoice::victims);
        if (hasRoom
                && needed.isEmpty()
                && PreemptionSearch.victimsHaveGone(cache, plan)
                && !node.lacking(pod).isEmpty()) {
            return new PlanStep.BlockedStep(
                    "other pods have taken the node's " + String.join(" and ", node.lacking(pod)), PlanStep.BRIEFLY);
        }
        if (!hasRoom || needed.isEmpty()) {
            return new PlanStep.BlockedStep(
                    "evicting its victims would no longer make room, or would break a disruption budget",
                    begun && hasRoom ? PlanStep.PATIENTLY : PlanStep.BRIEFLY);
        }
        List<PodInfo> running = needed.get().stream()
                .filter(each -> (planned.contains(each.uid()) || ofGroup.contains(each))
                        && !each.facts().deleting()
                        && each.priority() < pod.priority())
                .toList();
        if (!running.isEmpty()) {
            return hasStuckRival(pod, node) ? new PlanStep.WaitStep() : new PlanStep.EvictStep(running);
        }
        if (!needed.get().isEmpty()) {
            return PlanStep.awaitTermination(node);
        }
        return held ? new PlanStep.WaitStep() : NOT_PLACED;
    }

    /** An earlier plan that has no room is about to be given up. Evictions would revive it, and it would take their room. */
    private boolean hasStuckRival(PodInfo pod, NodeView node) {
        long turn = RoomPlan.turnOf(pod.facts());
        return cache.pods().stream()
                .anyMatch(other -> other.priority() == pod.priority()
                        && !other.facts().deleting()
                        && RoomPlan.of(other.facts())
                                .filter(plan -> plan.node().equals(node.name()))
                                .isPresent()
                        && RoomPlan.turnOf(other.facts()) < turn
                        && cache.serves(other.facts())
                        && node.reservationOf(other).isEmpty()
                        && !node.heldUids().contains(other.uid()));
    }
}
