package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.node.ObjectNode;

/**
 * Lists a source page by page, with one object at a time in memory. Pages are sized by their bytes, because the API
 * server cuts off a reply that takes over a minute.
 */
final class PagedList {
    private static final int FIRST_LIMIT = 50;
    private static final int MAX_LIMIT = 500;
    private static final long PAGE_BYTES = 16 << 20;
    private static final int TRIES_PER_PAGE = 5;
    private static final ObjectReader VALUES =
            Json.API_REPLIES.readerFor(JsonNode.class).without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private final KubeApi api;
    private final WatchSource source;
    private final String accept;
    private final Consumer<JsonNode> action;
    private int limit;
    /** Objects in the pages that were read to their end. */
    private long completed;
    /** Exceeds {@link #completed} after a page broke off. Those objects are skipped when they come again. */
    private long delivered;

    private @Nullable RuntimeException actionFailure;

    private PagedList(KubeApi api, WatchSource source, String accept, int limit, Consumer<JsonNode> action) {
        this.api = api;
        this.source = source;
        this.accept = accept;
        this.limit = limit;
        this.action = action;
    }

    /** Returns the version of the list. */
    static long forEach(KubeApi api, WatchSource source, String accept, Consumer<JsonNode> action) {
        PagedList pages = new PagedList(api, source, accept, FIRST_LIMIT, action);
        String token = "";
        while (true) {
            JsonNode page = pages.fetch(token);
            String next = Json.text(page.path("metadata").path("continue"));
            if (next.isEmpty()) {
                return ObjectRef.version(page);
            }
            if (next.equals(token)) {
                throw new ApiException(ApiException.NO_REPLY, "the list of " + source.label() + " repeats a page");
            }
            token = next;
        }
    }

    /** The version that a list would have now. */
    static long version(KubeApi api, WatchSource source) {
        return ObjectRef.version(new PagedList(api, source, KubeApi.JSON, 1, object -> {}).fetch(""));
    }

    /** Returns the page without its items. */
    private JsonNode fetch(String token) {
        // Only a page with a token has the same objects when it is asked for again.
        for (int left = token.isEmpty() ? 0 : TRIES_PER_PAGE - 1; ; left--) {
            String path = source.query() + "&limit=" + limit + "&continue=" + URLEncoder.encode(token, UTF_8);
            try {
                return api.page(path, accept, this::read);
            } catch (ApiException failure) {
                if (actionFailure != null) {
                    throw actionFailure;
                }
                if (left == 0 || !failure.isRetryable() || failure.retryAfter().isPresent()) {
                    throw failure;
                }
                limit = Math.max(1, limit / 10);
                RetryAfter.sleep(Duration.ofSeconds(1), failure);
            }
        }
    }

    private JsonNode read(InputStream body) throws IOException {
        ObjectNode rest = Json.object();
        int items = 0;
        // Closed only at the end, since closing the body would first read the rest of it.
        JsonParser json = VALUES.createParser(body);
        if (json.nextToken() == JsonToken.START_OBJECT) {
            for (String field = json.nextName(); field != null; field = json.nextName()) {
                if (json.nextToken() == JsonToken.START_ARRAY && field.equals("items")) {
                    while (json.nextToken() != JsonToken.END_ARRAY) {
                        deliver(completed + items++, VALUES.readValue(json));
                    }
                } else {
                    rest.set(field, VALUES.<JsonNode>readValue(json));
                }
            }
        }
        long bytes = json.currentLocation().getByteOffset();
        // Taken for an empty list, it would free every device.
        if (!rest.path("metadata").has("resourceVersion") || json.nextToken() != null) {
            throw new IOException("what it sent is not a list");
        }
        json.close();
        completed += items;
        limit = items == 0 ? limit : (int) Math.max(1, Math.min(MAX_LIMIT, PAGE_BYTES * items / bytes));
        return rest;
    }

    private void deliver(long position, JsonNode object) {
        if (position == delivered) {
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
