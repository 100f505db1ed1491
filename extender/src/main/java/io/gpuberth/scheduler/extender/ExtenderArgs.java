package io.gpuberth.scheduler.extender;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.scheduler.bind.BindRequest;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;

/**
 * The body of a filter, prioritize or preempt call. Node objects stay bytes until each is judged, since thousands of
 * them as trees would not fit the heap.
 *
 * @param names null unless the request has {@code NodeNames}
 * @param nodes null unless it has {@code Nodes}
 * @param victims UIDs by node name; null unless it has one of the two forms of victims
 */
record ExtenderArgs(
        Span pod,
        @Nullable NodeNames names,
        @Nullable List<Span> nodes,
        @Nullable Map<String, List<String>> victims) {

    private static final int MAX_VICTIMS = 500_000;

    static ExtenderArgs parse(byte[] body) {
        Span pod = null;
        NodeNames names = null;
        List<Span> nodes = null;
        Map<String, List<String>> victims = null;
        try (JsonParser parser = Json.MAPPER.createParser(body)) {
            expect(parser.nextToken(), JsonToken.START_OBJECT, "the request must be a JSON object");
            fields:
            while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
                // Go matches keys in any case, and so do the tools that people try this with.
                String key = parser.currentName().toLowerCase(Locale.ROOT);
                if (parser.nextToken() != JsonToken.VALUE_NULL) {
                    switch (key) {
                        case "pod" -> pod = span(parser, body, "Pod");
                        case "nodenames" -> {
                            expect(parser.currentToken(), JsonToken.START_ARRAY, "NodeNames must be a list");
                            if (names != null) {
                                throw new BadInput("the request has NodeNames twice");
                            }
                            names = new NodeNames(body, start(parser));
                            if (names.endsRequest()) {
                                break fields;
                            }
                            parser.skipChildren();
                        }
                        case "nodes" ->
                            nodes = items(parser, body, "Nodes", "items", Limits.NODES_PER_REQUEST, span -> span);
                        case "nodenametovictims", "nodenametometavictims" -> victims = victims(parser, body);
                        default -> parser.skipChildren();
                    }
                }
            }
        } catch (JacksonException e) {
            throw Json.malformed(e);
        }
        if (pod == null) {
            throw new BadInput("the request has no Pod");
        }
        return new ExtenderArgs(pod, names, nodes, victims);
    }

    static BindRequest parseBind(byte[] body) {
        if (body.length > Limits.ANNOTATION_CHARS) {
            throw new BadInput("a bind request holds four names, and this one has " + body.length + " bytes");
        }
        Map<String, String> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        fields.putAll(Json.texts(Json.parse(body), key -> true));
        for (String field : List.of("PodNamespace", "PodName", "Node")) {
            if (!ObjectRef.isName(fields.getOrDefault(field, ""))) {
                throw new BadInput(
                        field + ": " + Text.quote(fields.getOrDefault(field, "")) + " is not a Kubernetes name");
            }
        }
        String uid = fields.getOrDefault("PodUID", "");
        if (uid.isEmpty() || uid.length() > NodeNames.MAX_NAME || uid.contains(",")) {
            throw new BadInput("PodUID: " + Text.quote(uid) + " is not a UID");
        }
        return new BindRequest(
                ObjectRef.pod(fields.getOrDefault("PodNamespace", ""), fields.getOrDefault("PodName", "")),
                uid,
                fields.getOrDefault("Node", ""));
    }

    private static Map<String, List<String>> victims(JsonParser parser, byte[] body) {
        expect(parser.currentToken(), JsonToken.START_OBJECT, "the victims must be an object keyed by node name");
        Map<String, List<String>> victims = new LinkedHashMap<>();
        int total = 0;
        while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
            String node = parser.currentName();
            NodeNames.checkCount(victims.size());
            NodeNames.checkLength(node);
            List<String> uids = parser.nextToken() == JsonToken.VALUE_NULL
                    ? List.of()
                    : items(parser, body, "the victims", "Pods", MAX_VICTIMS - total, span -> uid(span.tree()));
            victims.put(node, uids);
            total += uids.size();
        }
        return victims;
    }

    private static String uid(JsonNode victim) {
        return Text.line(
                Json.text(
                        victim.has("UID")
                                ? victim.path("UID")
                                : victim.path("metadata").path("uid")),
                NodeNames.MAX_NAME);
    }

    /** The objects in one list-valued field of the object at the parser. */
    private static <T> List<T> items(
            JsonParser parser, byte[] body, String what, String field, int limit, Function<Span, T> reader) {
        expect(parser.currentToken(), JsonToken.START_OBJECT, what + " must be an object with " + field);
        List<T> items = new ArrayList<>();
        while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
            boolean wanted = parser.currentName().equalsIgnoreCase(field);
            if (parser.nextToken() == JsonToken.VALUE_NULL || !wanted) {
                parser.skipChildren();
                continue;
            }
            expect(parser.currentToken(), JsonToken.START_ARRAY, what + ": " + field + " must be a list");
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                if (items.size() == limit) {
                    throw new BadInput(what + ": over the limit of " + limit + " in one request");
                }
                items.add(reader.apply(span(parser, body, "each of " + what)));
            }
        }
        return items;
    }

    private static Span span(JsonParser parser, byte[] body, String what) {
        expect(parser.currentToken(), JsonToken.START_OBJECT, what + " must be an object");
        Span span = new Span(body, start(parser), (int)
                parser.skipChildren().currentLocation().getByteOffset());
        if (span.end() - span.start() > Limits.OBJECT_BYTES) {
            throw new BadInput(what + " is over the limit of " + (Limits.OBJECT_BYTES >> 20) + " MiB");
        }
        return span;
    }

    private static int start(JsonParser parser) {
        long start = parser.currentTokenLocation().getByteOffset();
        if (start < 0) {
            throw new BadInput("the request must be in UTF-8");
        }
        return (int) start;
    }

    private static void expect(@Nullable JsonToken found, JsonToken wanted, String otherwise) {
        if (found != wanted) {
            throw new BadInput(otherwise);
        }
    }
}
