package io.gpuberth.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.kube.Event.EventType;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class EventTest {
    @Test
    void itNamesItsObjectAndGoesToItsNamespace() {
        Event event = new Event(EventType.NORMAL, new ObjectRef("Deployment", "ns", "web"), "u", "Why", "text", "");

        assertThat(event.path()).isEqualTo("/api/v1/namespaces/ns/events");
        assertThat(event.json(Instant.ofEpochMilli(1_500)).without("metadata")).isEqualTo(Json.parse("""
                {"type": "Normal", "reason": "Why", "message": "text", "count": 1, "source": {"component": "berth"},
                 "firstTimestamp": "1970-01-01T00:00:01Z", "lastTimestamp": "1970-01-01T00:00:01Z",
                 "involvedObject":
                   {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "ns", "name": "web", "uid": "u"}}"""));
        assertThat(onNode("").path()).isEqualTo("/api/v1/namespaces/default/events");
    }

    @Test
    void onlyAnotherOccasionMakesASecondEventOfTheSameWords() {
        JsonNode name = onNode("first").json(Instant.EPOCH).at("/metadata/name");

        assertThat(onNode("first").json(Instant.ofEpochSecond(60)).at("/metadata/name"))
                .isEqualTo(name);
        assertThat(onNode("second").json(Instant.EPOCH).at("/metadata/name")).isNotEqualTo(name);
    }

    private static Event onNode(String occasion) {
        return new Event(EventType.WARNING, ObjectRef.node("n"), "u", "Why", "text", occasion);
    }
}
