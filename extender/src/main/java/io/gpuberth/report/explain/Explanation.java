package io.gpuberth.report.explain;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.inspect.DeviceAmount;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Why one pod is where it is, or is nowhere.
 *
 * @param verdict placed, finished, fits or blocked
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
        String verdict,
        String summary,
        String schedulerName,
        String schedulerMessage,
        List<Asked> asks,
        Map<String, String> annotations,
        List<Cause> causes,
        String nearestMiss,
        List<Remedy> remedies,
        int nodesJudged,
        int nodesFitting,
        List<Count> tally,
        List<NodeVerdict> nodes) {
    public static final String BLOCKED = "blocked";

    /** One container's extended resources, as written. */
    public record Asked(String container, Map<String, String> limits) {
        public static List<Asked> by(PodFacts pod) {
            return pod.spec().containers().stream()
                    .filter(container -> !container.limits().isEmpty())
                    .map(container -> new Asked(container.name(), new TreeMap<>(container.limits())))
                    .toList();
        }
    }

    public record Cause(String code, String message, String remedy) {}

    /** {@code limits} are those of a smaller request, and {@code pods} those that would have to end. */
    public record Remedy(String kind, String node, String message, Map<String, Long> limits, List<String> pods) {
        static Remedy of(String kind, String node, String message) {
            return new Remedy(kind, node, message, Map.of(), List.of());
        }
    }

    /** {@code outside} is set for what the scheduler checks, not Berth. */
    public record Barrier(String code, boolean outside, String message) {}

    public record Count(int nodes, String code, boolean outside, String message) {}

    public record NodeVerdict(String name, boolean fits, List<Barrier> barriers, List<DeviceVerdict> devices) {}

    /** One container's ask against one device as it stands. The reason is empty where it would fit. */
    public record DeviceVerdict(
            String container,
            String resource,
            String id,
            DeviceAmount asked,
            DeviceAmount free,
            String reason,
            String message) {}
}
