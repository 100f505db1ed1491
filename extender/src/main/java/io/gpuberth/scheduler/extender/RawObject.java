package io.gpuberth.scheduler.extender;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonValue;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/**
 * A Pod or Node, left where it lies in the request's body until it is needed. Thousands of Nodes would not fit the
 * heap as trees, and filter must echo them unchanged, since the scheduler replaces its own with those of the reply.
 */
@JsonDeserialize(using = RawObject.Locator.class)
@SuppressWarnings("ArrayRecordComponent") // never compared
record RawObject(byte[] body, int offset, int length) {
    /** The reader's attribute that holds the bytes being read. */
    static final String BODY = "body";

    JsonNode tree() {
        return Json.REQUEST_OBJECTS.readTree(body, offset, length);
    }

    @JsonValue
    @JsonRawValue
    String text() {
        return new String(body, offset, length, UTF_8);
    }

    static final class Locator extends ValueDeserializer<RawObject> {
        @Override
        public RawObject deserialize(JsonParser parser, DeserializationContext context) {
            if (!parser.isExpectedStartObjectToken()) {
                return context.reportInputMismatch(RawObject.class, "not an object");
            }
            int start = (int) parser.currentTokenLocation().getByteOffset();
            int length = (int) parser.skipChildren().currentLocation().getByteOffset() - start;
            if (start < 0) {
                throw new BadInput("the request must be in UTF-8");
            }
            if (length > Limits.OBJECT_BYTES) {
                throw new BadInput("a pod or node is over the limit of " + (Limits.OBJECT_BYTES >> 20) + " MiB");
            }
            return new RawObject((byte[]) context.getAttribute(BODY), start, length);
        }
    }
}
