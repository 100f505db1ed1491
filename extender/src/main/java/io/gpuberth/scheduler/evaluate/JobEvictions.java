package io.gpuberth.scheduler.evaluate;

import io.gpuberth.input.Json;
import io.gpuberth.kube.SelectorRequirement;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** A Job counts an evicted pod as a failure, unless its {@code podFailurePolicy} says otherwise. */
final class JobEvictions {
    private static final int DEFAULT_BACKOFF_LIMIT = 6;

    /** Of a container that SIGKILL or SIGTERM has ended. */
    private static final List<String> EXIT_CODES = List.of("137", "143");

    private JobEvictions() {}

    /** How many of its pods can be evicted and replaced. */
    static int allowed(JsonNode job) {
        JsonNode spec = job.path("spec");
        // Without completions, the first success ends the making of pods.
        if (!spec.hasNonNull("completions") && job.at("/status/succeeded").asInt(0) > 0) {
            return 0;
        }
        int limit = spec.path("backoffLimit")
                .asInt(spec.hasNonNull("backoffLimitPerIndex") ? Integer.MAX_VALUE : DEFAULT_BACKOFF_LIMIT);
        int failed = job.at("/status/failed").asInt(0)
                + job.at("/status/uncountedTerminatedPods/failed").size();
        int whenCounted = Math.max(0, limit - failed);
        // An index may have used up its own retries, unless no pod has failed yet.
        if (spec.hasNonNull("backoffLimitPerIndex")
                && spec.path("backoffLimitPerIndex").asInt(0) <= failed) {
            whenCounted = 0;
        }
        // The first rule that matches decides. One on exit codes may match or not, so the worse case counts.
        int allowed = Integer.MAX_VALUE;
        for (JsonNode rule : spec.at("/podFailurePolicy/rules")) {
            int byRule = switch (Json.text(rule.path("action"))) {
                case "Ignore" -> Integer.MAX_VALUE;
                case "Count" -> whenCounted;
                default -> 0;
            };
            if (rule.path("onPodConditions").valueStream().anyMatch(JobEvictions::isDisruption)) {
                return Math.min(allowed, byRule);
            }
            if (matchesASignal(rule.path("onExitCodes"))) {
                allowed = Math.min(allowed, byRule);
            }
        }
        return Math.min(allowed, whenCounted);
    }

    private static boolean isDisruption(JsonNode condition) {
        return Json.text(condition.path("type")).equals("DisruptionTarget")
                && Set.of("", "True").contains(Json.text(condition.path("status")));
    }

    private static boolean matchesASignal(JsonNode exitCodes) {
        return EXIT_CODES.stream()
                .anyMatch(code -> SelectorRequirement.holds(
                        Json.text(exitCodes.path("operator")), SelectorRequirement.values(exitCodes), code));
    }
}
