package io.gpuberth.admission;

import io.gpuberth.input.Json;
import java.util.LinkedHashSet;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** The difference of two documents, as RFC 6902 writes it. */
final class JsonPatch {
    private JsonPatch() {}

    static ArrayNode between(JsonNode before, JsonNode after) {
        ArrayNode patch = Json.MAPPER.createArrayNode();
        compare("", before, after, patch);
        return patch;
    }

    private static void compare(String path, JsonNode before, JsonNode after, ArrayNode patch) {
        if (before.equals(after)) {
            return;
        }
        if (before.isObject() && after.isObject()) {
            Set<String> keys = new LinkedHashSet<>(before.propertyNames());
            keys.addAll(after.propertyNames());
            for (String key : keys) {
                String escaped = key.replace("~", "~0").replace("/", "~1");
                compare(path + "/" + escaped, before.path(key), after.path(key), patch);
            }
        } else if (before.isArray() && after.isArray() && before.size() == after.size()) {
            for (int i = 0; i < before.size(); i++) {
                compare(path + "/" + i, before.path(i), after.path(i), patch);
            }
        } else if (after.isMissingNode()) {
            patch.addObject().put("op", "remove").put("path", path);
        } else {
            patch.addObject()
                    .put("op", before.isMissingNode() ? "add" : "replace")
                    .put("path", path)
                    .set("value", after);
        }
    }
}
