package io.gpuberth.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Source;
import io.gpuberth.input.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.node.ObjectNode;

/** Lists a source page by page, with one object at a time in memory: a page of large pods can exceed the heap. */
final class Pages {
    private static final int PAGE_SIZE = 500;
    private static final int TRIES_PER_PAGE = 5;
    private static final ObjectReader VALUES =
            Json.API_REPLIES.readerFor(JsonNode.class).without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private Pages() {}

    /** Returns the version of the list. */
    static long each(KubeApi api, Source source, String accept, Consumer<JsonNode> action) throws InterruptedException {
        String token = "";
        while (true) {
            String path = query(source) + "&limit=" + PAGE_SIZE + "&continue=" + URLEncoder.encode(token, UTF_8);
            // Only a page with a token has the same objects when it is asked for again.
            JsonNode page = new Page(action).fetch(api, path, accept, token.isEmpty() ? 1 : TRIES_PER_PAGE);
            String next = Json.text(page.path("metadata").path("continue"));
            if (next.isEmpty()) {
                return Ref.version(page);
            }
            if (next.equals(token)) {
                throw new ApiException(ApiException.NO_REPLY, "the list of " + source.label() + " repeats a page");
            }
            token = next;
        }
    }

    /** The version that a list would have now. */
    static long version(KubeApi api, Source source) throws InterruptedException {
        return Ref.version(new Page(object -> {}).fetch(api, query(source) + "&limit=1", KubeApi.JSON, 1));
    }

    static String query(Source source) {
        return source.path() + "?fieldSelector=" + URLEncoder.encode(source.fieldSelector(), UTF_8);
    }

    /** Hands on each object once, even if the page breaks off and is read again. */
    private static final class Page {
        private final Consumer<JsonNode> action;
        private int delivered;
        private @Nullable RuntimeException actionFailure;

        Page(Consumer<JsonNode> action) {
            this.action = action;
        }

        /** Returns the page without its items. */
        JsonNode fetch(KubeApi api, String path, String accept, int tries) throws InterruptedException {
            for (int left = tries - 1; ; left--) {
                try {
                    return api.page(path, accept, this::read);
                } catch (ApiException failure) {
                    if (actionFailure != null) {
                        throw actionFailure;
                    }
                    if (left == 0
                            || !failure.isPassing()
                            || failure.retryAfter().isPresent()) {
                        throw failure;
                    }
                    Thread.sleep(1_000);
                }
            }
        }

        private JsonNode read(InputStream body) throws IOException {
            ObjectNode rest = Json.object();
            // Closed only at the end, since closing the body would first read the rest of it.
            JsonParser json = VALUES.createParser(body);
            if (json.nextToken() == JsonToken.START_OBJECT) {
                for (String field = json.nextName(); field != null; field = json.nextName()) {
                    if (json.nextToken() == JsonToken.START_ARRAY && field.equals("items")) {
                        deliver(json);
                    } else {
                        rest.set(field, VALUES.<JsonNode>readValue(json));
                    }
                }
            }
            // Taken for an empty list, it would free every device.
            if (!rest.path("metadata").has("resourceVersion") || json.nextToken() != null) {
                throw new IOException("what it sent is not a list");
            }
            json.close();
            return rest;
        }

        private void deliver(JsonParser items) {
            for (int index = 0; items.nextToken() != JsonToken.END_ARRAY; index++) {
                JsonNode object = VALUES.readValue(items);
                if (index == delivered) {
                    try {
                        action.accept(object);
                    } catch (RuntimeException e) {
                        actionFailure = e;
                        throw e;
                    }
                    delivered++;
                }
            }
        }
    }
}
