package io.gpuberth.scheduler.extender;

import io.gpuberth.input.Json;
import java.nio.ByteBuffer;
import java.util.Arrays;
import tools.jackson.databind.JsonNode;

/** One JSON value within a request's body. */
@SuppressWarnings("ArrayRecordComponent") // never compared
record Span(byte[] body, int start, int end) {
    ByteBuffer bytes() {
        return ByteBuffer.wrap(body, start, end - start);
    }

    /** For keeping, without the rest of the body. */
    ByteBuffer copy() {
        return ByteBuffer.wrap(Arrays.copyOfRange(body, start, end));
    }

    JsonNode tree() {
        return Json.REQUEST_OBJECTS.readTree(body, start, end - start);
    }
}
