package io.gpuberth.kube.file;

import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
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
        boolean namesDevices = Stream.of("limits", "requests")
                .flatMap(field -> document.path("spec").findValues(field).stream())
                .flatMap(amounts -> amounts.propertyNames().stream())
                .anyMatch(resource -> resource.contains("/"));
        return !PodTemplates.isOnlyATemplate(document)
                        && (namesDevices || kind.endsWith("Job") || kind.endsWith("InferenceService"))
                ? new SkippedDocument(ObjectRef.of(kind, document), "Berth cannot tell which pods it makes", true)
                : because(document, "it makes no pod");
    }

    static SkippedDocument because(JsonNode document, String reason) {
        return new SkippedDocument(ObjectRef.of(ClusterFile.kind(document), document), reason, false);
    }

    public String message() {
        return "skipped " + ref.kind() + " " + Text.line(ref.name(), 253) + ": " + reason;
    }
}
