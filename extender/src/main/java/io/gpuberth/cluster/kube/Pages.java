package io.gpuberth.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Source;
import io.gpuberth.input.Json;
import java.net.URLEncoder;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** Lists a source page by page, so that a large cluster is never in memory as JSON. */
final class Pages {
    private static final int PAGE_SIZE = 500;
    private static final int TRIES_PER_PAGE = 5;

    private Pages() {}

    /** Returns the version of the list. */
    static long each(KubeApi api, Source source, String accept, Consumer<JsonNode> action) throws InterruptedException {
        String next = "";
        while (true) {
            String path = query(source) + "&limit=" + PAGE_SIZE + "&continue=" + URLEncoder.encode(next, UTF_8);
            JsonNode page = page(api, path, accept, next.isEmpty() ? 1 : TRIES_PER_PAGE);
            page.path("items").forEach(action);
            next = Json.text(page.path("metadata").path("continue"));
            if (next.isEmpty()) {
                return Ref.version(page);
            }
        }
    }

    static String query(Source source) {
        return source.path() + "?fieldSelector=" + URLEncoder.encode(source.fieldSelector(), UTF_8);
    }

    private static JsonNode page(KubeApi api, String path, String accept, int tries) throws InterruptedException {
        for (int left = tries - 1; ; left--) {
            try {
                return api.page(path, accept);
            } catch (ApiException failure) {
                if (left == 0 || !failure.isPassing()) {
                    throw failure;
                }
                Thread.sleep(1_000);
            }
        }
    }
}
