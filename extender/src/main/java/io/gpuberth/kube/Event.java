package io.gpuberth.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import tools.jackson.databind.node.ObjectNode;

/**
 * A Kubernetes Event about an object. Equal ones get the same name, so that several replicas make one Event and the
 * later writes meet a conflict.
 *
 * @param occasion tells apart Events that read the same but are each worth showing; usually empty
 */
public record Event(EventType type, ObjectRef object, String uid, String reason, String message, String occasion) {
    private static final int MAX_MESSAGE_CHARS = 1_000;

    public enum EventType {
        NORMAL,
        WARNING
    }

    public static Event warning(ObjectRef object, String uid, String reason, String message) {
        return new Event(EventType.WARNING, object, uid, reason, message, "");
    }

    public static Event normal(ObjectRef object, String uid, String reason, String message) {
        return new Event(EventType.NORMAL, object, uid, reason, message, "");
    }

    /** Where to post it. The Events of an object without a namespace belong in {@code default}. */
    public String path() {
        return "/api/v1/namespaces/" + (object.namespace().isEmpty() ? "default" : object.namespace()) + "/events";
    }

    public ObjectNode json(Instant now) {
        String time = now.truncatedTo(ChronoUnit.SECONDS).toString();
        ObjectNode event = Json.object()
                .put("type", type == EventType.WARNING ? "Warning" : "Normal")
                .put("reason", reason)
                .put("message", Text.line(message, MAX_MESSAGE_CHARS))
                .put("firstTimestamp", time)
                .put("lastTimestamp", time)
                .put("count", 1);
        event.putObject("metadata")
                .put("name", "berth." + UUID.nameUUIDFromBytes(toString().getBytes(UTF_8)));
        event.putObject("source").put("component", "berth");
        event.putObject("involvedObject")
                .put("apiVersion", object.apiVersion())
                .put("kind", object.kind())
                .put("namespace", object.namespace())
                .put("name", object.name())
                .put("uid", uid);
        return event;
    }
}
