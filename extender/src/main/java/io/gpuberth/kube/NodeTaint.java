package io.gpuberth.kube;

import io.gpuberth.input.Json;
import tools.jackson.databind.JsonNode;

/** A taint on a node. Absent text is empty. */
public record NodeTaint(String key, String value, String effect) {
    public static NodeTaint read(JsonNode taint) {
        return new NodeTaint(
                Json.text(taint.path("key")), Json.text(taint.path("value")), Json.text(taint.path("effect")));
    }

    /** As kubectl writes it, such as {@code team=hpc:NoSchedule}. */
    @Override
    public String toString() {
        return key + (value.isEmpty() ? "" : "=" + value) + ":" + effect;
    }
}
