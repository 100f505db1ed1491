package io.gpuberth.input;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Reads a mapping that a person wrote. Every fault names its field, and no field goes unread unnoticed. */
public final class Fields {
    private final JsonNode mapping;
    private final Set<String> known = new LinkedHashSet<>();

    public Fields(JsonNode mapping) {
        if (!mapping.isObject()) {
            throw new BadInput("expected a mapping of fields, found " + Text.quote(mapping.toString()));
        }
        this.mapping = mapping;
    }

    /** The field as it was written; missing when absent or null. */
    public JsonNode raw(String field) {
        known.add(field);
        JsonNode value = mapping.path(field);
        return value.isNull() ? Json.MAPPER.missingNode() : value;
    }

    /** Text that matches the pattern, or empty when the field is absent. */
    public String optional(String field, Pattern pattern, String allowed) {
        JsonNode value = raw(field);
        String text = Json.wholeText(value).strip();
        if (value.isContainer() || (!text.isEmpty() && !pattern.matcher(text).matches())) {
            String found = value.isContainer() ? value.toString() : text;
            throw new BadInput(field + ": " + Text.quote(found) + " is not " + allowed);
        }
        return text;
    }

    public String required(String field, Pattern pattern, String allowed) {
        String text = optional(field, pattern, allowed);
        if (text.isEmpty()) {
            throw new BadInput(field + ": missing; it must be " + allowed);
        }
        return text;
    }

    public int number(String field, int fallback, int max) {
        String allowed = "a whole number from 0 to " + max;
        String text = optional(field, Pattern.compile("\\d{1,9}"), allowed);
        if (!text.isEmpty() && Integer.parseInt(text) > max) {
            throw new BadInput(field + ": " + text + " is not " + allowed);
        }
        return text.isEmpty() ? fallback : Integer.parseInt(text);
    }

    /** A list, or a comma list in one string. */
    public Set<String> words(String field) {
        JsonNode value = raw(field);
        if (value.isObject() || value.valueStream().anyMatch(JsonNode::isContainer)) {
            throw new BadInput(field + ": expected a list of words");
        }
        return Text.list(
                value.isArray()
                        ? value.valueStream().map(Json::text).collect(Collectors.joining(","))
                        : Json.text(value));
    }

    /** Call it after reading every field. */
    public void rejectUnknown() {
        for (String field : mapping.propertyNames()) {
            if (!known.contains(field)) {
                throw new BadInput(
                        "unknown field " + Text.quote(field) + "; the fields are " + String.join(", ", known));
            }
        }
    }
}
