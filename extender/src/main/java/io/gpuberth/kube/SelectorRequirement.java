package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One term of a label or node selector. */
public record SelectorRequirement(String key, String operator, Set<String> values) {
    /** The terms of a selector with {@code matchLabels} and {@code matchExpressions}. */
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

    public static List<SelectorRequirement> expressions(JsonNode list) {
        return list.valueStream()
                .map(each -> new SelectorRequirement(
                        Json.text(each.path("key")), Json.text(each.path("operator")), values(each)))
                .toList();
    }

    public static Set<String> values(JsonNode expression) {
        return expression.path("values").valueStream().map(Json::text).collect(Collectors.toSet());
    }

    public static boolean allHold(List<SelectorRequirement> terms, Map<String, String> labels) {
        return terms.stream().allMatch(term -> holds(term.operator, term.values, labels.get(term.key)));
    }

    public static boolean holds(String operator, Set<String> values, @Nullable String actual) {
        return switch (operator) {
            case "In" -> actual != null && values.contains(actual);
            case "NotIn" -> actual == null || !values.contains(actual);
            case "Exists" -> actual != null;
            case "DoesNotExist" -> actual == null;
            case "Gt", "Lt" ->
                actual != null
                        && isNumber(actual)
                        && values.stream()
                                .filter(SelectorRequirement::isNumber)
                                .anyMatch(bound -> Long.signum(Long.parseLong(actual) - Long.parseLong(bound))
                                        == (operator.equals("Gt") ? 1 : -1));
            default -> false;
        };
    }

    private static boolean isNumber(String text) {
        return text.matches("-?\\d{1,18}");
    }
}
