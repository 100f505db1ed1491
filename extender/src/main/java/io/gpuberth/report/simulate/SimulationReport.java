package io.gpuberth.report.simulate;

import io.gpuberth.input.Json;
import io.gpuberth.model.replay.Replay;
import io.gpuberth.model.replay.Summary;
import io.gpuberth.model.replay.Workload;
import io.gpuberth.report.TextTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The results of a comparison, for people or for programs. */
public record SimulationReport(PolicyComparison comparison, List<PolicyComparison.PolicyResult> results) {
    private static final int JSON_VERSION = 1;

    public String table() {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(
                "POLICY", "AT 100%", "AT END", "MIN", "MAX", "GPUS USED", "GPU PODS REFUSED", "OTHERS REFUSED"));
        for (PolicyComparison.PolicyResult result : results) {
            Summary summary = result.summary();
            Double at100 = summary.percentAt100();
            rows.add(List.of(
                    result.label(),
                    at100 == null ? "-" : format("%.2f%%", at100),
                    format("%.2f%%", summary.percentAtEnd().getAverage()),
                    format("%.2f%%", summary.percentAtEnd().getMin()),
                    format("%.2f%%", summary.percentAtEnd().getMax()),
                    format("%.1f of %d", summary.devicesAtEnd(), summary.capacity()),
                    format("%.1f", summary.refused()),
                    format("%.1f", summary.refusedCpuPods())));
        }
        return heading() + "\n\n"
                + String.join("\n", TextTable.plain(rows).rightAlignedFrom(1).lines("", false)) + "\n";
    }

    /** The first result's two main figures are repeated at the top, for the usual run of one policy. */
    public String json() {
        Replay base = comparison.base();
        Summary first = results.get(0).summary();
        ObjectNode json = Json.object()
                .put("version", JSON_VERSION)
                .put("policy", first.contender().label())
                .put("allocatedAt100", rounded(first.percentAt100()))
                .put("allocatedAtEnd", rounded(first.percentAtEnd().getAverage()))
                .put("nodes", base.nodes().size())
                .put("pods", base.workload().pods().size())
                .put("load", base.load())
                .put("cpuPods", base.schedulerPlacesCpuPods() ? "scheduler" : "policy");
        comparison.seeds().forEach(json.putArray("seeds")::add);
        ArrayNode array = json.putArray("results");
        for (PolicyComparison.PolicyResult result : results) {
            Summary summary = result.summary();
            array.addObject()
                    .put("policy", summary.contender().label())
                    .put("addedNodes", result.addedNodes())
                    .put("gpus", summary.capacity())
                    .put("allocatedAt100", rounded(summary.percentAt100()))
                    .put("allocatedAtEnd", rounded(summary.percentAtEnd().getAverage()))
                    .put("minAllocatedAtEnd", rounded(summary.percentAtEnd().getMin()))
                    .put("maxAllocatedAtEnd", rounded(summary.percentAtEnd().getMax()))
                    .put("gpusAllocated", rounded(summary.devicesAtEnd()))
                    .put("podsOffered", rounded(summary.offered()))
                    .put("gpuPodsRefused", rounded(summary.refused()))
                    .put("cpuPodsRefused", rounded(summary.refusedCpuPods()));
        }
        return json.toPrettyString() + "\n";
    }

    private String heading() {
        Replay base = comparison.base();
        Workload workload = base.workload();
        Double load = base.load();
        return format(
                "Nodes: %d, with %d GPUs. Pods: %d, asking for %.1f GPUs, %s.\nSeeds: %d. Pods without GPUs are placed by %s.",
                base.nodes().size(),
                workload.capacity(),
                workload.pods().size(),
                workload.demand(),
                load == null ? "offered once in order" : format("drawn to %.0f%% of capacity", 100 * load),
                comparison.seeds().size(),
                base.schedulerPlacesCpuPods() ? "kube-scheduler's default scores" : "the policy");
    }

    private static @Nullable Double rounded(@Nullable Double figure) {
        return figure == null ? null : Math.round(figure * 1000) / 1000.0;
    }

    @SuppressWarnings("AnnotateFormatMethod")
    static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
