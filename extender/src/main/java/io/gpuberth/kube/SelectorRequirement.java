package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One requirement of a label selector or a node selector, such as {@code zone In (a, b)}. */
public record SelectorRequirement(String key, String operator, Set<String> values) {
    /** The requirements of a selector with {@code matchLabels} and {@code matchExpressions}. */
    public static List<SelectorRequirement> of(JsonNode selector) {
        return Stream.concat(
                        equalities(selector.path("matchLabels")).stream(),
                        expressions(selector.path("matchExpressions")).stream())
                .toList();
    }

    public static List<SelectorRequirement> equalities(JsonNode labels) {
        return labels.propertyStream()
                .map(label -> new SelectorRequirement(label.getKey(), "In", Set.of(Json.text(label.getValue()))))
                .toList();
    }

    static List<SelectorRequirement> expressions(JsonNode list) {
        return list.valueStream()
                .map(each -> new SelectorRequirement(
                        Json.text(each.path("key")), Json.text(each.path("operator")), values(each)))
                .toList();
    }

    public static Set<String> values(JsonNode expression) {
        return expression.path("values").valueStream().map(Json::text).collect(Collectors.toSet());
    }

    public static boolean allHold(List<SelectorRequirement> requirements, Map<String, String> labels) {
        return requirements.stream().allMatch(each -> holds(each.operator, each.values, labels.get(each.key)));
    }

    /** As in Kubernetes, a requirement with the wrong number of values for its operator holds for nothing. */
    public static boolean holds(String operator, Set<String> values, @Nullable String actual) {
        return switch (operator) {
            case "In" -> actual != null && values.contains(actual);
            case "NotIn" -> !values.isEmpty() && (actual == null || !values.contains(actual));
            case "Exists" -> values.isEmpty() && actual != null;
            case "DoesNotExist" -> values.isEmpty() && actual == null;
            case "Gt" ->
                actual != null
                        && values.size() == 1
                        && exceeds(actual, values.iterator().next());
            case "Lt" ->
                actual != null
                        && values.size() == 1
                        && exceeds(values.iterator().next(), actual);
            default -> false;
        };
    }

    private static boolean exceeds(String larger, String smaller) {
        try {
            return Long.parseLong(larger) > Long.parseLong(smaller);
        } catch (NumberFormatException notNumbers) {
            return false;
        }
    }
}
