package io.gpuberth.cluster.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import io.gpuberth.cluster.ApiException;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** JSON requests to the API server. It never repeats one: whether that is safe is for the caller to say. */
final class KubeApi implements AutoCloseable {
    static final String JSON = "application/json";

    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(60);
    /** Each request in flight takes a connection, and a new one costs a TLS handshake. */
    private static final int MAX_IN_FLIGHT = 16;

    private final HttpClient http;
    private final String server;
    private final Deque<Runnable> waiting = new ArrayDeque<>();
    private int inFlight;

    KubeApi(Config config) {
        config.setRequestRetryBackoffLimit(0);
        config.setUserAgent("berth");
        // On HTTP/2 every watch and bind would share one connection, and hang together when it dies silently.
        config.setHttp2Disable(true);
        this.http = HttpClientUtils.createHttpClient(config);
        this.server = config.getMasterUrl().replaceAll("/+$", "");
    }

    CompletableFuture<JsonNode> get(String path) {
        return queued(request(path, JSON));
    }

    CompletableFuture<JsonNode> write(String method, String path, String contentType, JsonNode body) {
        return queued(request(path, JSON).method(method, contentType, Json.MAPPER.writeValueAsString(body)));
    }

    /** Not queued, so that a long list holds up no bind. */
    CompletableFuture<JsonNode> page(String path, String accept) {
        return send(request(path, accept), LIST_TIMEOUT);
    }

    CompletableFuture<HttpResponse<AsyncBody>> stream(String path, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
        return http.consumeBytes(request(path, JSON).forStreaming().build(), consumer);
    }

    @Override
    public void close() {
        http.close();
    }

    private HttpRequest.Builder request(String path, String accept) {
        return http.newHttpRequestBuilder().uri(server + path).header("Accept", accept);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // both outcomes are handed on
    private CompletableFuture<JsonNode> queued(HttpRequest.Builder request) {
        CompletableFuture<JsonNode> reply = new CompletableFuture<>();
        Runnable start = () -> send(request, REQUEST_TIMEOUT).whenComplete((body, failure) -> {
            startNext();
            if (failure == null) {
                reply.complete(body);
            } else {
                reply.completeExceptionally(ApiException.of(failure));
            }
        });
        synchronized (waiting) {
            if (inFlight == MAX_IN_FLIGHT) {
                waiting.add(start);
                return reply;
            }
            inFlight++;
        }
        start.run();
        return reply;
    }

    private void startNext() {
        Runnable next;
        synchronized (waiting) {
            next = waiting.poll();
            if (next == null) {
                inFlight--;
                return;
            }
        }
        next.run();
    }

    private CompletableFuture<JsonNode> send(HttpRequest.Builder request, Duration timeout) {
        try {
            return http.sendAsync(
                            request.timeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
                                    .build(),
                            byte[].class)
                    .thenApply(KubeApi::body);
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private static JsonNode body(HttpResponse<byte[]> response) {
        if (response.isSuccessful()) {
            return Json.API_REPLIES.readTree(response.body());
        }
        String said = new String(response.body(), UTF_8);
        try {
            said = Json.text(Json.parse(said).path("message"));
        } catch (BadInput notJson) {
            said = said.strip();
        }
        throw refusal(response.code(), said);
    }

    static ApiException refusal(int status, String message) {
        return new ApiException(status, "the API server answered " + status + ": " + Text.line(message, 400));
    }
}
