package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * One of a pod's tolerations. An empty key or effect stands for any.
 *
 * @param expires it has {@code tolerationSeconds}
 */
public record Toleration(String key, String operator, String value, String effect, boolean expires) {
    public static Toleration read(JsonNode toleration) {
        return new Toleration(
                Json.text(toleration.path("key")),
                Json.text(toleration.path("operator")),
                Json.text(toleration.path("value")),
                Json.text(toleration.path("effect")),
                toleration.hasNonNull("tolerationSeconds"));
    }

    boolean tolerates(NodeTaint taint) {
        return (key.isEmpty() || key.equals(taint.key()))
                && (effect.isEmpty() || effect.equals(taint.effect()))
                && switch (operator) {
                    case "", "Equal" -> value.equals(taint.value());
                    case "Exists" -> true;
                    // Behind a feature gate, without which the API server stores no such pod.
                    case "Gt", "Lt" -> SelectorRequirement.holds(operator, Set.of(value), taint.value());
                    default -> false;
                };
    }
}
