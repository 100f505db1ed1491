package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** The scheduler's own reasons to pass over a node, as barriers, and what to do about each. */
final class SchedulerChecks {
    static final String TOTALS = code(Obstacles.Cause.TOTALS);

    private SchedulerChecks() {}

    static List<Explanation.Barrier> on(
            NodeView node, JsonNode manifest, PodInfo pod, Vendors vendors, boolean berthRefuses) {
        List<Explanation.Barrier> barriers = Obstacles.of(manifest, pod, node, vendors).stream()
                .map(obstacle -> new Explanation.Barrier(code(obstacle.cause()), true, obstacle.sentence()))
                .toList();
        if (berthRefuses || !barriers.isEmpty()) {
            return barriers;
        }
        // A plugin may advertise fewer devices than it lists, and the scheduler goes by that count.
        return node.lacking(pod, boundPod -> true, List.of()).stream()
                .map(resource ->
                        new Explanation.Barrier(TOTALS, true, "not enough " + resource + " is left on the node"))
                .toList();
    }

    static String advice(Explanation.Barrier barrier) {
        Obstacles.Cause cause = Arrays.stream(Obstacles.Cause.values())
                .filter(each -> code(each).equals(barrier.code()))
                .findFirst()
                .orElseThrow();
        return switch (cause) {
            case CORDON -> "Run kubectl uncordon on it.";
            case TAINT -> "Add a toleration, or remove the taint.";
            case NODE_SELECTOR -> "Change the nodeSelector, or label the node.";
            case NODE_AFFINITY -> "Change the affinity, or label the node.";
            case TOTALS -> "Ask for less of that.";
        };
    }

    private static String code(Obstacles.Cause cause) {
        return cause.name().toLowerCase(Locale.ROOT);
    }
}
