package io.gpuberth.report.doctor;

import io.gpuberth.admission.ManifestWarnings;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What device pods, nodes and quotas ask for that has no effect. */
final class InputCheck implements DoctorCheck {
    private static final String CHECK = "input";

    @Override
    public List<Finding> run(DoctorContext context) {
        ManifestWarnings warnings = new ManifestWarnings(context.cache().vendors());
        Map<ObjectRef, List<String>> byObject = new HashMap<>(context.podScan().warnings);
        byObject.keySet().removeIf(ref -> !isServed(context.cache().pod(ref), context));
        context.cache().nodes().forEach(node -> byObject.put(node.facts().ref(), warnings.of(manifest(node.facts()))));
        List<Finding> found = new ArrayList<>();
        if (context.snapshot().refused().contains(WatchSource.QUOTAS)) {
            found.add(Finding.skipped(CHECK, "your credentials may not list the quotas", ""));
        } else {
            context.reader()
                    .list(
                            WatchSource.of("ResourceQuota", context.options().namespace()),
                            quota -> byObject.put(
                                    ObjectRef.of("ResourceQuota", quota),
                                    warnings.of(Json.object()
                                            .put("kind", "ResourceQuota")
                                            .set("spec", quota.path("spec")))));
        }
        Map<String, List<String>> byWarning = new TreeMap<>();
        byObject.forEach((ref, its) -> its.forEach(warning ->
                byWarning.computeIfAbsent(warning, unused -> new ArrayList<>()).add(ref.toString())));
        byWarning.forEach((warning, objects) -> {
            String[] faultAndRemedy = warning.split("; ", 2);
            found.add(Finding.warning(
                            CHECK, faultAndRemedy[0] + ", on", sentence(faultAndRemedy[faultAndRemedy.length - 1]))
                    .about(objects));
        });
        return Finding.orOk(found, CHECK, "no device pod, node or quota has a key that is known to have no effect");
    }

    private static boolean isServed(@Nullable PodInfo pod, DoctorContext context) {
        return pod != null
                && pod.managed()
                && context.cache().serves(pod.facts())
                && context.options().covers(pod.facts().namespace());
    }

    private static JsonNode manifest(NodeFacts node) {
        return Json.MAPPER.valueToTree(
                Map.of("kind", "Node", "metadata", Map.of("labels", node.labels(), "annotations", node.annotations())));
    }

    private static String sentence(String clause) {
        return Character.toUpperCase(clause.charAt(0)) + clause.substring(1) + (clause.endsWith("?") ? "" : ".");
    }
}
