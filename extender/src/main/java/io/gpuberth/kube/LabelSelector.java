package io.gpuberth.kube;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A label selector as kubectl takes it, such as {@code pool=trial,zone in (a, b),!spot}.
 *
 * @param text as it was written
 */
public record LabelSelector(String text, List<SelectorRequirement> requirements) {
    public static final LabelSelector EVERYTHING = new LabelSelector("", List.of());
    public static final String SYNTAX = "a label selector, such as app=model or \"tier in (a, b),!spot\"";

    private static final String NAME = "[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
    private static final String KEY = "(?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?/)?" + NAME;

    /** One requirement, with the comma that leads to the next. */
    private static final Pattern REQUIREMENT = Pattern.compile(
            "\\s*(?:!\\s*(?<absent>" + KEY + ")|(?<key>" + KEY + ")"
                    + "(?:\\s*(?<sign>==?|!=|<|>)\\s*(?<value>(?:" + NAME
                    + ")?)|\\s+(?<set>in|notin)\\s*\\((?<values>[^()]*)\\))?)"
                    + "\\s*(?:,(?=.)|\\z)",
            Pattern.DOTALL);

    /** Empty if the text is no selector. Blank text selects everything. */
    public static Optional<LabelSelector> parse(String written) {
        String text = written.strip();
        List<SelectorRequirement> requirements = new ArrayList<>();
        Matcher part = REQUIREMENT.matcher(text);
        for (int at = 0; at < text.length(); at = part.end()) {
            SelectorRequirement requirement = part.region(at, text.length()).lookingAt() ? requirement(part) : null;
            if (requirement == null) {
                return Optional.empty();
            }
            requirements.add(requirement);
        }
        return Optional.of(new LabelSelector(text, List.copyOf(requirements)));
    }

    private static @Nullable SelectorRequirement requirement(Matcher part) {
        if (part.group("absent") != null) {
            return new SelectorRequirement(part.group("absent"), "DoesNotExist", Set.of());
        }
        String key = part.group("key");
        if (part.group("set") != null) {
            Set<String> values = Stream.of(part.group("values").split(",", -1))
                    .map(String::strip)
                    .collect(Collectors.toSet());
            return values.stream().allMatch(value -> value.isEmpty() || value.matches(NAME))
                    ? new SelectorRequirement(key, part.group("set").equals("in") ? "In" : "NotIn", values)
                    : null;
        }
        if (part.group("sign") == null) {
            return new SelectorRequirement(key, "Exists", Set.of());
        }
        Set<String> value = Set.of(part.group("value"));
        return switch (part.group("sign")) {
            case "=", "==" -> new SelectorRequirement(key, "In", value);
            case "!=" -> new SelectorRequirement(key, "NotIn", value);
            default ->
                part.group("value").matches("\\d{1,18}")
                        ? new SelectorRequirement(key, part.group("sign").equals(">") ? "Gt" : "Lt", value)
                        : null;
        };
    }

    public boolean selectsEverything() {
        return requirements.isEmpty();
    }

    public boolean matches(Map<String, String> labels) {
        return SelectorRequirement.allHold(requirements, labels);
    }
}
