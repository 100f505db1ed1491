package io.gpuberth.scheduler.extender;

import io.gpuberth.device.RefusalMessages;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import tools.jackson.core.JacksonException;

/**
 * A verb's reply with its HTTP status. The scheduler throws away the body of any status but 200.
 *
 * @param error the fault that it tells of, or empty
 */
public record VerbResponse(int status, Object body, String error) {
    public static VerbResponse error(int status, String message) {
        // The scheduler passes the text through a format string.
        String text = RefusalMessages.SIGNATURE + message.replace("%", " percent");
        return new VerbResponse(status, Map.of("Error", text), message);
    }

    static VerbResponse ok(Object body) {
        return new VerbResponse(200, body, "");
    }

    /** Writes the body as JSON, and closes the stream. */
    public void writeTo(OutputStream out) throws IOException {
        try {
            WireFormat.MAPPER.writeValue(out, body);
        } catch (JacksonException e) {
            if (e.getCause() instanceof IOException failedWrite) {
                throw failedWrite;
            }
            throw e;
        }
    }
}
