package io.gpuberth.scheduler.extender;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Json;
import io.gpuberth.model.Refusal;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.io.SerializedString;

/**
 * Gathers filter's verdicts in the order of the request, and writes them in the form that it used. A node that passes
 * is echoed as the very bytes that came, since the scheduler replaces its own Node objects with those of the reply.
 */
final class FilterResult {
    private static final byte[] COMMA = {','};

    private final byte[] body;
    private final List<ByteBuffer> passed = new ArrayList<>();
    private final Map<Refusal, List<String>> refused = new LinkedHashMap<>();
    private int passedCount;
    /** Neighbours that all passed are one piece of the body. Empty while the last node was refused. */
    private int runStart;

    private int runEnd;

    FilterResult(byte[] body) {
        this.body = body;
    }

    void pass(int start, int end) {
        if (runStart == runEnd) {
            runStart = start;
        }
        runEnd = end;
        passedCount++;
    }

    void refuse(String node, Refusal refusal) {
        endRun();
        refused.computeIfAbsent(refusal, unused -> new ArrayList<>()).add(node);
    }

    int passedCount() {
        return passedCount;
    }

    Map<Refusal, List<String>> refused() {
        return refused;
    }

    VerbResponse byName() {
        return reply("{\"NodeNames\":[", "],");
    }

    VerbResponse byObject() {
        return reply("{\"Nodes\":{\"items\":[", "]},");
    }

    private void endRun() {
        if (runStart < runEnd) {
            if (!passed.isEmpty()) {
                passed.add(ByteBuffer.wrap(COMMA));
            }
            passed.add(ByteBuffer.wrap(body, runStart, runEnd - runStart));
            runStart = runEnd;
        }
    }

    private VerbResponse reply(String beforePassed, String afterPassed) {
        endRun();
        byte[] rest = refusals();
        List<ByteBuffer> parts = new ArrayList<>(passed.size() + 3);
        parts.add(ByteBuffer.wrap(beforePassed.getBytes(UTF_8)));
        parts.addAll(passed);
        parts.add(ByteBuffer.wrap(afterPassed.getBytes(UTF_8)));
        // Without its opening brace, it goes on with the same object.
        parts.add(ByteBuffer.wrap(rest, 1, rest.length - 1));
        return new VerbResponse(200, parts, "");
    }

    private byte[] refusals() {
        ByteArrayOutputStream out = new ByteArrayOutputStream(128);
        try (JsonGenerator json = Json.MAPPER.createGenerator(out)) {
            json.writeStartObject();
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
                SerializedString message = new SerializedString(RefusalMessages.forScheduler(refusal));
                nodes.forEach(node -> json.writeName(node).writeString(message));
            }
        });
        json.writeEndObject();
    }
}
