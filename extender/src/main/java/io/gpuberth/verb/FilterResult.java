package io.gpuberth.verb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.input.Json;
import io.gpuberth.model.Refusal;
import io.gpuberth.vendor.Messages;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Gathers filter's verdicts, and writes them in the form that the request used. */
final class FilterResult {
    private static final byte[] NODES_START = "{\"Nodes\":{\"items\":[".getBytes(UTF_8);
    private static final byte[] COMMA = {','};
    private static final byte[] NODES_END = "]},".getBytes(UTF_8);

    private final List<String> passed = new ArrayList<>();
    private final List<Request.Span> passedObjects = new ArrayList<>();
    private final Map<Refusal, List<String>> refused = new LinkedHashMap<>();

    void add(String node, Request.@Nullable Span object, @Nullable Refusal refusal) {
        if (refusal != null) {
            refused.computeIfAbsent(refusal, unused -> new ArrayList<>()).add(node);
            return;
        }
        passed.add(node);
        if (object != null) {
            passedObjects.add(object);
        }
    }

    int passedCount() {
        return passed.size();
    }

    Map<Refusal, List<String>> refused() {
        return refused;
    }

    Reply byName() {
        return new Reply(200, List.of(ByteBuffer.wrap(write(true))), "");
    }

    /** The scheduler replaces its own Node objects with these, so each is the very bytes that it sent. */
    Reply byObject() {
        List<ByteBuffer> parts = new ArrayList<>(List.of(ByteBuffer.wrap(NODES_START)));
        for (Request.Span object : passedObjects) {
            if (parts.size() > 1) {
                parts.add(ByteBuffer.wrap(COMMA));
            }
            parts.add(ByteBuffer.wrap(object.body(), object.start(), object.length()));
        }
        byte[] rest = write(false);
        parts.add(ByteBuffer.wrap(NODES_END));
        parts.add(ByteBuffer.wrap(rest, 1, rest.length - 1));
        return new Reply(200, parts, "");
    }

    private byte[] write(boolean withNames) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(256 + 24 * passed.size());
        try (JsonGenerator json = Json.MAPPER.createGenerator(out)) {
            json.writeStartObject();
            if (withNames) {
                json.writeArrayPropertyStart("NodeNames");
                passed.forEach(json::writeString);
                json.writeEndArray();
            }
            writeRefusals(json, "FailedNodes", true);
            writeRefusals(json, "FailedAndUnresolvableNodes", false);
            json.writeStringProperty("Error", "");
            json.writeEndObject();
        }
        return out.toByteArray();
    }

    private void writeRefusals(JsonGenerator json, String key, boolean resolvable) {
        json.writeObjectPropertyStart(key);
        refused.forEach((refusal, nodes) -> {
            if (refusal.resolvable() == resolvable) {
                String message = Messages.forScheduler(refusal);
                nodes.forEach(node -> json.writeStringProperty(node, message));
            }
        });
        json.writeEndObject();
    }
}
