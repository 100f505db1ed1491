package io.gpuberth.report.explain;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Refusal;
import io.gpuberth.report.JsonEnum;
import io.gpuberth.report.inspect.DeviceAmount;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * Where a pod is, or why it has no node and what would give it one.
 *
 * @param annotations those that bear on its devices
 * @param schedulerMessage what the scheduler last said, or empty
 * @param causes what holds the pod up on every node alike
 * @param nearestMiss a node's name, or empty
 * @param tally how many nodes refuse it for each reason
 * @param nodes the nearest, first to last
 */
public record Explanation(
        String apiVersion,
        String namespace,
        String name,
        PodVerdict verdict,
        String summary,
        String schedulerName,
        String schedulerMessage,
        List<ContainerRequest> asks,
        Map<String, String> annotations,
        List<PodCause> causes,
        String nearestMiss,
        List<Remedy> remedies,
        int nodesJudged,
        int nodesFitting,
        List<BarrierCount> tally,
        List<NodeVerdict> nodes) {
    public enum PodVerdict implements JsonEnum {
        PLACED,
        FINISHED,
        FITS,
        BLOCKED
    }

    public enum CauseCode implements JsonEnum {
        INVALID_REQUEST,
        UNKNOWN_RESOURCE,
        TERMINATING,
        SCHEDULING_GATES,
        NODE_NAME,
        NO_SCHEDULER,
        SCHEDULER_ERROR,
        WRONG_SCHEDULER,
        GROUP_INCOMPLETE,
        GROUP_DOES_NOT_FIT
    }

    public enum RemedyKind implements JsonEnum {
        SMALLER_REQUEST,
        FEWER_CONSTRAINTS,
        QUOTA,
        PODS_ENDING,
        OUTSIDE_BERTH,
        REPARTITION
    }

    /** One container's extended resources, as written. */
    public record ContainerRequest(String container, Map<String, String> limits) {
        public static List<ContainerRequest> of(PodFacts pod) {
            return pod.spec().containers().stream()
                    .filter(container -> !container.limits().isEmpty())
                    .map(container -> new ContainerRequest(container.name(), new TreeMap<>(container.limits())))
                    .toList();
        }
    }

    public record PodCause(CauseCode code, String message, String remedy) {}

    /** {@code limits} are those of a smaller request, and {@code pods} those that would have to end. */
    public record Remedy(RemedyKind kind, String node, String message, Map<String, Long> limits, List<String> pods) {
        public static Remedy of(RemedyKind kind, String node, String message) {
            return new Remedy(kind, node, message, Map.of(), List.of());
        }
    }

    /**
     * One reason why a node does not fit, as it is shown. Code reads the refusal that it was made from.
     *
     * @param outside the scheduler's reason, not Berth's
     */
    public record Barrier(String code, boolean outside, String message) {
        static Barrier of(Refusal refusal) {
            return new Barrier(refusal.reason().label(), false, RefusalMessages.of(refusal));
        }

        static Barrier of(SchedulerChecks.SchedulerRefusal refusal) {
            return new Barrier(refusal.rule().name().toLowerCase(Locale.ROOT), true, refusal.message());
        }
    }

    public record BarrierCount(int nodes, String code, boolean outside, String message) {}

    public record NodeVerdict(String name, boolean fits, List<Barrier> barriers, List<DeviceVerdict> devices) {}

    /** One container's request against one device as it stands. The reason is empty where it would fit. */
    public record DeviceVerdict(
            String container,
            String resource,
            String id,
            DeviceAmount asked,
            DeviceAmount free,
            String reason,
            String message) {}
}
