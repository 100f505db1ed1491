package io.gpuberth.report.explain;

import io.gpuberth.kube.NodeTaint;
import io.gpuberth.model.Host;
import io.gpuberth.model.Plugin;
import io.gpuberth.report.explain.RemedyStep.StepAction;
import io.gpuberth.report.explain.SchedulerChecks.SchedulerRefusal;
import io.gpuberth.report.explain.SchedulerChecks.SchedulerRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The steps that answer the scheduler's own refusals of a node. */
final class OutsideSteps {
    private OutsideSteps() {}

    /** For all but the totals. Empty if one of the refusals has no answer. */
    static Optional<List<RemedyStep>> forRules(NodeResult result) {
        List<RemedyStep> steps = new ArrayList<>();
        for (SchedulerRefusal refusal : result.schedulerRefusals()) {
            switch (refusal.rule()) {
                case NOT_READY, OTHER_REPLICA -> {
                    return Optional.empty();
                }
                case TAINT -> {
                    // On a node that is in trouble or on its way out, a pod would not run for long.
                    if (NodeTaint.tellsOfCondition(refusal.subject())) {
                        return Optional.empty();
                    }
                    steps.add(RemedyStep.of(StepAction.TOLERATE, refusal.subject()));
                }
                case CORDON -> steps.add(RemedyStep.of(StepAction.UNCORDON, result.name()));
                case NODE_SELECTOR -> steps.add(RemedyStep.of(StepAction.DROP_NODE_SELECTOR, ""));
                case NODE_AFFINITY -> steps.add(RemedyStep.of(StepAction.DROP_NODE_AFFINITY, ""));
                case DRA -> steps.add(RemedyStep.of(StepAction.ADVERTISE, refusal.subject()));
                case TOTALS -> {}
            }
        }
        return Optional.of(steps.stream().distinct().toList());
    }

    /** Cuts the pod's CPU and memory to what the node has left, where it has any. */
    static List<RemedyStep> forTotals(NodeResult result) {
        Host free = result.node().bound().free();
        List<RemedyStep> steps = new ArrayList<>();
        for (SchedulerRefusal refusal : result.schedulerRefusals()) {
            if (refusal.rule() == SchedulerRule.TOTALS && refusal.subject().equals("cpu") && free.milliCpu() > 0) {
                steps.add(new RemedyStep(
                        StepAction.SET_REQUEST,
                        "cpu",
                        free.milliCpu() % 1000 == 0 ? Long.toString(free.milliCpu() / 1000) : free.milliCpu() + "m"));
            } else if (refusal.rule() == SchedulerRule.TOTALS
                    && refusal.subject().equals("memory")
                    && free.memoryBytes() >= Plugin.MIB) {
                long bytes = free.memoryBytes();
                steps.add(new RemedyStep(
                        StepAction.SET_REQUEST,
                        "memory",
                        bytes % Plugin.GIB == 0 ? bytes / Plugin.GIB + "Gi" : bytes / Plugin.MIB + "Mi"));
            }
        }
        return steps;
    }
}
