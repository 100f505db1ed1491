package io.gpuberth.testkit;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The API server's REST paths as plain JSON. A refusal is a {@link KubernetesClientException} with its code. */
public final class RestApi {
    private final KubernetesClient client;

    RestApi(KubernetesClient client) {
        this.client = client;
    }

    public JsonNode get(String path) {
        return send("GET", path, null, null);
    }

    public Optional<JsonNode> find(String path) {
        try {
            return Optional.of(get(path));
        } catch (KubernetesClientException e) {
            if (e.getCode() == 404) {
                return Optional.empty();
            }
            throw e;
        }
    }

    public List<JsonNode> list(String path) {
        return get(path).path("items").valueStream().toList();
    }

    /** The body is JSON text, a tree, or anything that Jackson can write. */
    public JsonNode post(String path, Object body) {
        return send("POST", path, "application/json", body);
    }

    /** A JSON merge patch: null removes a key. */
    public JsonNode patch(String path, Object body) {
        return send("PATCH", path, "application/merge-patch+json", body);
    }

    public JsonNode annotate(String path, Map<String, String> annotations) {
        return patch(path, Map.of("metadata", Map.of("annotations", annotations)));
    }

    public JsonNode delete(String path, Object options) {
        return send("DELETE", path, "application/json", options);
    }

    private JsonNode send(String method, String path, String type, Object body) {
        var http = client.getHttpClient();
        var request = http.newHttpRequestBuilder()
                .uri(client.getMasterUrl() + path.substring(1))
                .timeout(30, TimeUnit.SECONDS);
        if (body != null) {
            request.method(
                    method,
                    type,
                    body instanceof String text ? text : JsonMapper.shared().writeValueAsString(body));
        }
        var reply = http.sendAsync(request.build(), String.class).join();
        if (!reply.isSuccessful()) {
            throw new KubernetesClientException(method + " " + path + ": " + reply.body(), reply.code(), null);
        }
        return JsonMapper.shared().readTree(reply.body());
    }
}
