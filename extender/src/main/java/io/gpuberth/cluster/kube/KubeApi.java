package io.gpuberth.cluster.kube;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.okhttp.OkHttpClientFactory;
import io.fabric8.kubernetes.client.okhttp.OkHttpClientImpl;
import io.gpuberth.cluster.ApiException;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import okhttp3.Call;
import okhttp3.ConnectionPool;
import okhttp3.HttpUrl;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * JSON requests to the API server. It repeats none that the server may have carried out: whether that is safe is for
 * the caller to say.
 *
 * <p>fabric8 sets up TLS, proxies and credentials. The calls are blocking ones of OkHttp's, which take a fraction of
 * the CPU of fabric8's own asynchronous ones.
 */
final class KubeApi implements AutoCloseable {
    static final String JSON = "application/json";
    static final MediaType OBJECT = MediaType.get(JSON);
    static final MediaType MERGE_PATCH = MediaType.get("application/merge-patch+json");

    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(60);
    /** Each request in flight takes a connection, and a new one costs a TLS handshake. */
    private static final int MAX_IN_FLIGHT = 16;
    /** The API server closes a connection that has been idle for 90 s. */
    private static final int KEEP_IDLE_SECONDS = 60;

    private final OkHttpClient http;
    private final Credentials credentials;
    private final HttpUrl server;
    private final ExecutorService senders = Executors.newFixedThreadPool(MAX_IN_FLIGHT, task -> {
        Thread thread = new Thread(task, "berth-api");
        thread.setDaemon(true);
        return thread;
    });

    KubeApi(Config config) {
        config.setUserAgent("berth");
        // On HTTP/2 every watch and bind would share one connection, and hang together when it dies silently.
        config.setHttp2Disable(true);
        HttpClient.Factory factory = new OkHttpClientFactory();
        this.http = ((OkHttpClientImpl) factory.newBuilder(config).build())
                .getOkHttpClient()
                .newBuilder()
                .retryOnConnectionFailure(false)
                .connectionPool(new ConnectionPool(2 * MAX_IN_FLIGHT, KEEP_IDLE_SECONDS, TimeUnit.SECONDS))
                .build();
        this.credentials = new Credentials(config, factory);
        this.server = HttpUrl.get(config.getMasterUrl().replaceAll("/*$", "") + "/");
    }

    CompletableFuture<JsonNode> get(String path) {
        return queued(() -> object(request(path, JSON), REQUEST_TIMEOUT));
    }

    /** Completes with the object as written. */
    CompletableFuture<JsonNode> write(String method, String path, MediaType type, JsonNode body) {
        RequestBody bytes = RequestBody.create(Json.bytes(body), type);
        return queued(() -> object(request(path, JSON).method(method, bytes), REQUEST_TIMEOUT));
    }

    /** For a write whose reply says only that it was done. */
    CompletableFuture<?> post(String path, JsonNode body) {
        RequestBody bytes = RequestBody.create(Json.bytes(body), OBJECT);
        return queued(() -> exchange(request(path, JSON).post(bytes), REQUEST_TIMEOUT));
    }

    /** On the caller's thread, so that a long list holds up no bind. */
    JsonNode page(String path, String accept) {
        return object(request(path, accept), LIST_TIMEOUT);
    }

    /** Returns once the server has agreed. {@code begun} gets the means to cancel it from another thread. */
    Response stream(String path, Duration timeout, Consumer<Call> begun) throws IOException {
        return send(request(path, JSON), timeout, begun);
    }

    @Override
    public void close() {
        senders.shutdownNow();
        http.dispatcher().cancelAll();
        http.connectionPool().evictAll();
    }

    static ApiException refusal(int status, String message) {
        return new ApiException(status, "the API server answered " + status + ": " + Text.line(message, 400));
    }

    private Request.Builder request(String path, String accept) {
        // Relative, since a proxy may serve the API under a path of its own.
        HttpUrl url = requireNonNull(server.resolve(path.substring(1)), path);
        // OkHttp would ask for gzip, which costs the API server more than it saves within a cluster.
        return new Request.Builder().url(url).header("Accept", accept).header("Accept-Encoding", "identity");
    }

    private <T> CompletableFuture<T> queued(Supplier<T> exchange) {
        try {
            return CompletableFuture.supplyAsync(exchange, senders);
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.failedFuture(ApiException.of(closed));
        }
    }

    private JsonNode object(Request.Builder request, Duration timeout) {
        try {
            return Json.API_REPLIES.readTree(exchange(request, timeout));
        } catch (JacksonException e) {
            throw ApiException.of(e);
        }
    }

    private byte[] exchange(Request.Builder request, Duration timeout) {
        try (Response response = send(request, timeout, call -> {})) {
            return response.body().bytes();
        } catch (IOException | RuntimeException e) {
            throw ApiException.of(e);
        }
    }

    private Response send(Request.Builder request, Duration timeout, Consumer<Call> begun) throws IOException {
        credentials.sign(request);
        Response response = call(request, timeout, begun);
        if (response.code() == 401) {
            ApiException unauthorized = refusal(response);
            if (!credentials.renew(request)) {
                throw unauthorized;
            }
            response = call(request, timeout, begun);
        }
        if (!response.isSuccessful()) {
            throw refusal(response);
        }
        return response;
    }

    private Response call(Request.Builder request, Duration timeout, Consumer<Call> begun) throws IOException {
        Call call = http.newCall(request.build());
        call.timeout().timeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
        begun.accept(call);
        return call.execute();
    }

    private static ApiException refusal(Response response) throws IOException {
        String said = response.body().string();
        try {
            said = Json.text(Json.parse(said).path("message"));
        } catch (BadInput notJson) {
            said = said.strip();
        }
        return refusal(response.code(), said);
    }
}
