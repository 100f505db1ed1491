package io.gpuberth.input;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The JSON mappers, and lenient readers for the fields of Kubernetes objects. */
public final class Json {
    public static final JsonMapper MAPPER = mapper(limits()).build();

    /** For one pod or node of a request. */
    public static final JsonMapper REQUEST_OBJECTS =
            mapper(limits().maxTokenCount(Limits.OBJECT_TOKENS)).build();

    /**
     * For the API server's replies. It reads all that the server can store, since one object that it could not read
     * would stop the list or watch of every other. A pod's owner chooses the keys of its managedFields.
     */
    public static final JsonMapper API_REPLIES = mapper(
                    limits().maxNestingDepth(2 * Limits.GO_JSON_DEPTH).maxNameLength(Limits.OBJECT_BYTES))
            .build();

    private Json() {}

    public static StreamReadConstraints.Builder limits() {
        return StreamReadConstraints.builder()
                .maxNestingDepth(Limits.JSON_DEPTH)
                .maxNameLength(Limits.KEY_CHARS)
                .maxStringLength(Limits.OBJECT_BYTES);
    }

    public static JsonMapper.Builder mapper(StreamReadConstraints.Builder limits) {
        return JsonMapper.builder(JsonFactory.builder()
                .streamReadConstraints(limits.build())
                .disable(TokenStreamFactory.Feature.INTERN_PROPERTY_NAMES)
                .build());
    }

    public static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    public static JsonNode parse(String text) {
        try {
            return MAPPER.readTree(text);
        } catch (JacksonException e) {
            throw malformed(e);
        }
    }

    public static BadInput malformed(JacksonException cause) {
        String reason =
                String.valueOf(cause.getOriginalMessage()).replaceAll(", from `[^`]*`| \\(start marker at .*", "");
        String what = cause instanceof StreamConstraintsException ? "JSON over a limit (" : "malformed JSON (";
        return new BadInput(what + Text.line(reason, 160) + ")");
    }

    /** A scalar as text; empty for anything else. */
    public static String text(JsonNode node) {
        return node.isValueNode() && !node.isNull() && !node.isMissingNode() ? node.asString("") : "";
    }

    /** The same, but 2.0 is 2, as a script that knows only one kind of number means it. */
    public static String wholeText(JsonNode node) {
        return node.isFloatingPointNumber() ? text(node).replaceFirst("\\.0$", "") : text(node);
    }

    /** An object's entries as text, for the keys that pass. */
    public static Map<String, String> texts(JsonNode object, Predicate<String> keys) {
        Map<String, String> texts = new HashMap<>();
        for (Map.Entry<String, JsonNode> entry : object.properties()) {
            if (keys.test(entry.getKey())) {
                texts.put(entry.getKey(), text(entry.getValue()));
            }
        }
        return texts;
    }

    /** A field that holds a whole number from 0 to {@code max}. Go leaves zeros out, so a missing one is 0. */
    public static long count(JsonNode object, String field, long max) {
        JsonNode value = object.path(field);
        if (value.isMissingNode() || value.isNull()) {
            return 0;
        }
        if (!value.isIntegralNumber()
                || !value.canConvertToLong()
                || value.longValue() < 0
                || value.longValue() > max) {
            throw new BadInput(field + " is " + Text.quote(value.toString()) + ", not a whole number from 0 to " + max);
        }
        return value.longValue();
    }
}
