package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.scheduler.cache.NodeView;
import java.time.Duration;
import java.util.List;

/** What is next in carrying out a {@link RoomPlan}. It follows from the view alone, so any replica can take it. */
sealed interface PlanStep {
    /** For what will end by itself, such as a bind. */
    record WaitStep() implements PlanStep {}

    /** For victims to use up their grace periods. */
    record TerminationStep() implements PlanStep {}

    /** All of them or none. */
    record EvictStep(List<PodInfo> victims) implements PlanStep {}

    /** The plan is abandoned if the same reason holds for that long. */
    record BlockedStep(String reason, Duration patience) implements PlanStep {}

    record ApproveStep() implements PlanStep {}

    /** The plan has done its work, or is no longer needed. */
    record EndStep() implements PlanStep {}

    /** Long enough for one watch to catch up with another. */
    Duration BRIEFLY = Duration.ofSeconds(5);

    /** Once a pod has been evicted, giving up loses the room that it made. */
    Duration PATIENTLY = Duration.ofMinutes(2);

    static BlockedStep mayNotRun(ObjectRef pod, NodeView node) {
        return new BlockedStep(pod + " may no longer run on node " + node.name(), BRIEFLY);
    }

    /** The pods of a node whose kubelet is silent never finish terminating. */
    static PlanStep awaitTermination(NodeView node) {
        return node.facts().taints().stream().anyMatch(taint -> taint.key().equals("node.kubernetes.io/unreachable"))
                ? new BlockedStep("the node is unreachable", PATIENTLY)
                : new TerminationStep();
    }
}
