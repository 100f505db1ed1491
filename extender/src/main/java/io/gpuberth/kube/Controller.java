package io.gpuberth.kube;

import io.gpuberth.input.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The object that manages a pod, and makes a new one when it is evicted. */
public record Controller(String kind, String name, String uid) {
    /** Null for a pod that nothing manages. */
    static @Nullable Controller of(JsonNode metadata) {
        for (JsonNode owner : metadata.path("ownerReferences")) {
            if (owner.path("controller").asBoolean(false)) {
                return new Controller(
                        Json.text(owner.path("kind")), Json.text(owner.path("name")), Json.text(owner.path("uid")));
            }
        }
        return null;
    }
}
