package io.gpuberth.kube.file;

import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A document of a file that was left out.
 *
 * @param hidesPods it seems to make pods with devices, but Berth cannot tell which
 */
public record SkippedDocument(ObjectRef ref, String reason, boolean hidesPods) {
    /** For one in which no pod was found. */
    static SkippedDocument withoutPods(JsonNode document) {
        String kind = ClusterFile.kind(document);
        // Spark names an executor's devices in a form of its own.
        boolean namesDevices = deviceRequests(document) > 0
                || document.path("spec").findValues("gpu").stream().anyMatch(gpu -> gpu.has("quantity"));
        return !PodTemplates.isOnlyATemplate(document)
                        && (namesDevices || kind.endsWith("Job") || kind.endsWith("InferenceService"))
                ? new SkippedDocument(ObjectRef.of(kind, document), "Berth cannot tell which pods it makes", true)
                : because(document, "Berth finds no pod in it");
    }

    /** For one that asks for devices outside the templates that were found, as in a step of an Argo Workflow. */
    static Optional<SkippedDocument> beyond(JsonNode document, List<PodTemplate> found) {
        return deviceRequests(document)
                        > found.stream()
                                .mapToLong(each -> deviceRequests(each.pod()))
                                .sum()
                ? Optional.of(new SkippedDocument(
                        ObjectRef.of(ClusterFile.kind(document), document),
                        "it asks for devices outside its pod templates, and Berth cannot tell for which pods",
                        true))
                : Optional.empty();
    }

    private static long deviceRequests(JsonNode object) {
        return Stream.of("limits", "requests")
                .flatMap(field -> object.path("spec").findValues(field).stream())
                .flatMap(amounts -> amounts.propertyNames().stream())
                .filter(resource -> resource.contains("/"))
                .count();
    }

    static SkippedDocument because(JsonNode document, String reason) {
        return new SkippedDocument(ObjectRef.of(ClusterFile.kind(document), document), reason, false);
    }

    public String message() {
        return "skipped " + ref.kind() + " " + Text.line(ref.name(), 253) + ": " + reason;
    }
}
