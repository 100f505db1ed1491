package io.gpuberth.input;

import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A pod without the parts that can be large and have no bearing on where it runs, for code that keeps many. */
public final class PodOutline {
    private PodOutline() {}

    public static JsonNode of(JsonNode pod, Predicate<String> keptAnnotations) {
        ObjectNode outline = Json.object();
        pod.properties().forEach(field -> outline.set(field.getKey(), field.getValue()));
        // Before the deep copy, since managedFields may nest deeper than the stack.
        ObjectNode metadata = outline.putObject("metadata");
        pod.path("metadata").properties().forEach(field -> metadata.set(field.getKey(), field.getValue()));
        metadata.remove("managedFields");
        ObjectNode annotations = metadata.putObject("annotations");
        Json.texts(pod.at("/metadata/annotations"), keptAnnotations).forEach(annotations::put);

        JsonNode copy = outline.deepCopy();
        for (String list : List.of("initContainers", "containers", "ephemeralContainers")) {
            for (JsonNode container : copy.path("spec").path(list)) {
                if (container instanceof ObjectNode fields) {
                    fields.retain("name", "image", "resources", "restartPolicy", "ports");
                }
            }
        }
        return copy;
    }
}
