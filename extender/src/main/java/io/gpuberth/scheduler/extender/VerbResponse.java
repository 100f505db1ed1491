package io.gpuberth.scheduler.extender;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * An answer in JSON. The scheduler throws away the body of any status but 200.
 *
 * @param parts written one after another, so that echoed Node objects need no copy
 * @param error the fault that it tells of, or empty
 */
public record VerbResponse(int status, List<ByteBuffer> parts, String error) {
    public static VerbResponse error(int status, String message) {
        // The scheduler passes the text through a format string.
        JsonNode body = Json.object().put("Error", RefusalMessages.SIGNATURE + message.replace("%", " percent"));
        return new VerbResponse(status, List.of(ByteBuffer.wrap(Json.bytes(body))), message);
    }

    static VerbResponse of(JsonNode body) {
        return new VerbResponse(200, List.of(ByteBuffer.wrap(Json.bytes(body))), "");
    }

    public int length() {
        int length = 0;
        for (ByteBuffer part : parts) {
            length += part.remaining();
        }
        return length;
    }

    /** A copy in one piece. */
    public ByteBuffer joined() {
        ByteBuffer whole = ByteBuffer.allocate(length());
        for (ByteBuffer part : parts) {
            whole.put(part.duplicate());
        }
        return whole.flip();
    }

    @SuppressWarnings("ByteBufferBackingArray") // every part wraps an array
    public void writeTo(OutputStream out) throws IOException {
        for (ByteBuffer part : parts) {
            out.write(part.array(), part.arrayOffset() + part.position(), part.remaining());
        }
    }
}
