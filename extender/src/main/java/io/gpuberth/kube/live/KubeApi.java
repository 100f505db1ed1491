package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * JSON requests to the API server. It repeats one only when the server says so with {@link RetryAfter}: after a lost
 * reply, whether that is safe is for the caller to say. Every failure is an {@link ApiException}. Cancelling a future
 * drops its request, unless that is already on its way.
 *
 * <p>fabric8 reads the kubeconfig and renews tokens. The calls themselves are blocking ones of Apache HttpCore, which
 * take a fraction of the CPU of fabric8's asynchronous ones.
 */
final class KubeApi implements AutoCloseable {
    static final String JSON = "application/json";

    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(60);
    /** Each request in flight takes a connection, and a new one costs a TLS handshake. */
    private static final int MAX_IN_FLIGHT = 40;

    /** Reads the body of a successful reply to its end. */
    interface Body<T> {
        T read(InputStream body) throws IOException;
    }

    private record Outcome<T>(@Nullable T value, @Nullable ApiException refusal) {
        boolean isUnauthorized() {
            return refusal != null && refusal.status() == 401;
        }

        T orThrow() {
            if (refusal != null) {
                throw refusal;
            }
            return requireNonNull(value);
        }
    }

    private final Connections connections;
    private final Credentials credentials;
    private final String authority;
    /** A proxy may serve the API under a path of its own. */
    private final String root;

    private final ExecutorService senders = Executors.newFixedThreadPool(MAX_IN_FLIGHT, task -> {
        Thread thread = new Thread(task, "berth-api");
        thread.setDaemon(true);
        return thread;
    });

    KubeApi(Config config) {
        config.setUserAgent("berth");
        HttpClient.Factory factory = new JdkHttpClientFactory();
        Dialer dialer = new Dialer(config, factory);
        this.connections = new Connections(dialer);
        this.credentials = new Credentials(config, factory);
        this.authority = dialer.authority();
        this.root = URI.create(config.getMasterUrl()).getRawPath().replaceAll("/+$", "");
    }

    CompletableFuture<JsonNode> get(String path) {
        return RetryAfter.async(
                senders, false, () -> send(request("GET", path, JSON), REQUEST_TIMEOUT, KubeApi::object));
    }

    /** A merge patch. Completes with the object as written. */
    CompletableFuture<JsonNode> patch(String path, JsonNode body) {
        return write("PATCH", path, "application/merge-patch+json", body, KubeApi::object);
    }

    /** A strategic merge patch, which can change single entries of a list. Completes with the object as written. */
    CompletableFuture<JsonNode> strategicPatch(String path, JsonNode body) {
        return write("PATCH", path, "application/strategic-merge-patch+json", body, KubeApi::object);
    }

    /** Completes with the object as written. */
    CompletableFuture<JsonNode> create(String path, JsonNode body) {
        return write("POST", path, JSON, body, KubeApi::object);
    }

    /** For a reply that says only that it was done. */
    CompletableFuture<?> post(String path, JsonNode body) {
        return write("POST", path, JSON, body, InputStream::readAllBytes);
    }

    /** On the caller's thread, whatever Retry-After says. */
    void postOnce(String path, JsonNode body) {
        writeOnce("POST", path, JSON, body, InputStream::readAllBytes);
    }

    /** On the caller's thread, so that a long list holds up no bind. */
    <T> T page(String path, String accept, Body<T> body) {
        return RetryAfter.blocking(() -> send(request("GET", path, accept), LIST_TIMEOUT, body));
    }

    /** Once, on the caller's thread. See {@link Connections#exchange} for {@code silence} and {@code abort}. */
    <T> T stream(String path, Duration silence, Consumer<@Nullable Runnable> abort, Body<T> body) {
        return send(request("GET", path, JSON), silence, abort, body);
    }

    @Override
    public void close() {
        senders.shutdownNow();
        connections.close();
    }

    static ApiException refusal(int status, String message, String retryAfter) {
        return new ApiException(
                status,
                "the API server answered " + status + ": " + Text.line(message, 400),
                RetryAfter.parse(status, retryAfter));
    }

    private ClassicHttpRequest request(String method, String path, String accept) {
        ClassicHttpRequest request = new BasicClassicHttpRequest(method, null, root + path);
        request.addHeader(HttpHeaders.HOST, authority);
        request.addHeader(HttpHeaders.ACCEPT, accept);
        return request;
    }

    private <T> CompletableFuture<T> write(String method, String path, String type, JsonNode body, Body<T> reply) {
        return RetryAfter.async(senders, true, () -> writeOnce(method, path, type, body, reply));
    }

    private <T> T writeOnce(String method, String path, String type, JsonNode body, Body<T> reply) {
        byte[] bytes = Json.MAPPER.writeValueAsBytes(body);
        ClassicHttpRequest request = request(method, path, JSON);
        request.addHeader(HttpHeaders.CONTENT_TYPE, type);
        request.addHeader(HttpHeaders.CONTENT_LENGTH, bytes.length);
        request.setEntity(new ByteArrayEntity(bytes, null));
        return send(request, REQUEST_TIMEOUT, reply);
    }

    private <T> T send(ClassicHttpRequest request, Duration silence, Body<T> body) {
        return send(request, silence, abort -> {}, body);
    }

    private <T> T send(ClassicHttpRequest request, Duration silence, Consumer<@Nullable Runnable> abort, Body<T> body) {
        // A refusal is thrown only afterwards, so that a conflict does not cost its connection.
        Connections.Reader<Outcome<T>> reader = (head, content) -> head.getCode() / 100 == 2
                ? new Outcome<>(body.read(content), null)
                : new Outcome<>(null, refusal(head, content));
        try {
            credentials.sign(request);
            Outcome<T> outcome = connections.exchange(request, silence, abort, reader);
            if (outcome.isUnauthorized() && credentials.renew(request)) {
                outcome = connections.exchange(request, silence, abort, reader);
            }
            return outcome.orThrow();
        } catch (IOException | HttpException | RuntimeException e) {
            throw ApiException.of(e);
        }
    }

    private static JsonNode object(InputStream body) throws IOException {
        return Json.API_REPLIES.readTree(body.readAllBytes());
    }

    private static ApiException refusal(HttpResponse head, InputStream body) throws IOException {
        String said = new String(body.readAllBytes(), UTF_8);
        try {
            said = Json.text(Json.parse(said).path("message"));
        } catch (BadInput notJson) {
            said = said.strip();
        }
        Header wait = head.getFirstHeader(HttpHeaders.RETRY_AFTER);
        return refusal(head.getCode(), said, wait == null ? "" : wait.getValue());
    }
}
