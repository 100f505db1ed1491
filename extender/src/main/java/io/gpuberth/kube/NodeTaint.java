package io.gpuberth.kube;

import io.gpuberth.input.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A taint on a node. Absent text is empty. */
public record NodeTaint(String key, String value, String effect) {
    public static NodeTaint read(JsonNode taint) {
        return new NodeTaint(
                Json.text(taint.path("key")), Json.text(taint.path("value")), Json.text(taint.path("effect")));
    }

    public ObjectNode json() {
        return Json.object().put("key", key).put("value", value).put("effect", effect);
    }

    /** As kubectl writes it, such as {@code team=hpc:NoSchedule}. */
    @Override
    public String toString() {
        return key + (value.isEmpty() ? "" : "=" + value) + ":" + effect;
    }
}
