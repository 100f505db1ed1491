package io.gpuberth.report.explain;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Quantity;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Refusal;
import io.gpuberth.report.ItemList;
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
 * @param replicas how many pods a manifest makes, or 1. If only some fit, the nodes are as the next one finds them
 * @param notJudged what else could keep the pod off a node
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
        List<NodeVerdict> nodes,
        int replicas,
        int replicasFitting,
        List<String> notJudged,
        PreemptionOutlook preemption) {

    /** For a pod that is tried on no node. */
    static Explanation untried(
            ObjectRef ref, PodVerdict verdict, String summary, String schedulerName, List<ContainerRequest> asks) {
        return new Explanation(
                ItemList.API_VERSION,
                ref.namespace(),
                ref.name(),
                verdict,
                summary,
                schedulerName,
                "",
                asks,
                Map.of(),
                List.of(),
                "",
                List.of(),
                0,
                0,
                List.of(),
                List.of(),
                1,
                verdict == PodVerdict.PLACED ? 1 : 0,
                List.of(),
                PreemptionOutlook.NOT_NEEDED);
    }

    public enum PodVerdict implements JsonEnum {
        PLACED,
        FINISHED,
        FITS,
        BLOCKED,
        /** Nothing that Berth judges is in the way, but the answer lies elsewhere. */
        UNKNOWN;

        public boolean isGood() {
            return this != BLOCKED && this != UNKNOWN;
        }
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
        GROUP_DOES_NOT_FIT,
        MISSING_CLAIM
    }

    public enum RemedyKind implements JsonEnum {
        SMALLER_REQUEST,
        FEWER_CONSTRAINTS,
        QUOTA,
        PODS_ENDING,
        OUTSIDE_BERTH,
        REPARTITION,
        FEWER_REPLICAS,
        SEVERAL_CHANGES
    }

    public enum PreemptionState implements JsonEnum {
        NOT_NEEDED,
        UNDER_WAY,
        WILL_COME,
        WILL_NOT_COME,
        UNKNOWN
    }

    /** Whether other pods are to make room. The node and the victims are empty unless they are. */
    public record PreemptionOutlook(PreemptionState state, String node, List<String> victims, String message) {
        static final PreemptionOutlook NOT_NEEDED =
                new PreemptionOutlook(PreemptionState.NOT_NEEDED, "", List.of(), "");
    }

    /** One container's extended resources, as written. */
    public record ContainerRequest(String container, Map<String, String> limits) {
        public static List<ContainerRequest> of(PodFacts pod) {
            return pod.spec().containers().stream()
                    .filter(container -> !container.limits().isEmpty())
                    .map(container -> {
                        Map<String, String> limits = new TreeMap<>(container.limits());
                        limits.replaceAll((resource, amount) -> Quantity.asWritten(amount));
                        return new ContainerRequest(container.name(), limits);
                    })
                    .toList();
        }
    }

    public record PodCause(CauseCode code, String message, String remedy) {}

    /** {@code limits} are those of a smaller request, and {@code pods} those that would have to end. The steps are the message as data. */
    public record Remedy(
            RemedyKind kind,
            String node,
            String message,
            Map<String, Long> limits,
            List<String> pods,
            List<RemedyStep> steps) {
        public static Remedy of(RemedyKind kind, String node, String message) {
            return new Remedy(kind, node, message, Map.of(), List.of(), List.of());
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
