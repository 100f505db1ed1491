package io.gpuberth.benchmark;

import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.RestApi;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.http.Context;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * What it costs to have an extender at all: this one passes every node, scores none, and posts the Binding. It runs in
 * the benchmark's own JVM, which is warm.
 */
final class FloorExtender implements AutoCloseable {
    private final RestApi api;
    private final Javalin server;

    FloorExtender(RestApi api) {
        this.api = api;
        server = Javalin.create(config -> {
                    config.startup.showOldJavalinVersionWarning = false;
                    config.http.compressionStrategy = CompressionStrategy.NONE;
                    config.routes.post("/filter", FloorExtender::filter);
                    config.routes.post("/prioritize", FloorExtender::prioritize);
                    config.routes.post("/bind", this::bind);
                })
                .start("127.0.0.1", 0);
    }

    String url() {
        return "http://127.0.0.1:" + server.port();
    }

    @Override
    public void close() {
        server.stop();
    }

    private static void filter(Context call) {
        call.result(JsonMapper.shared()
                .writeValueAsBytes(Map.of("NodeNames", request(call).path("NodeNames"))));
    }

    private static void prioritize(Context call) {
        request(call);
        call.result("[]");
    }

    private void bind(Context call) {
        JsonNode request = request(call);
        String name = request.path("PodName").asString();
        api.post(
                Manifests.podPath(request.path("PodNamespace").asString(), name) + "/binding",
                Map.of("metadata", Map.of("name", name), "target", Map.of("name", request.path("Node"))));
        call.result("{}");
    }

    private static JsonNode request(Context call) {
        return JsonMapper.shared().readTree(call.bodyInputStream());
    }
}
