package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.micrometer.core.instrument.util.NamedThreadFactory;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * JSON requests to the API server. It repeats a write only when the server says so with {@link RetryAfter}, or refused
 * a login that has since been renewed: after a lost reply, whether that is safe is for the caller to say. Every failure
 * is an {@link ApiException}. Cancelling a future drops its request, unless that is already on its way.
 */
final class KubeApi implements AutoCloseable {
    static final String JSON = "application/json";
    static final String MERGE_PATCH = "application/merge-patch+json";
    /** Unlike a merge patch, it can change single entries of a list. */
    static final String STRATEGIC_PATCH = "application/strategic-merge-patch+json";
    /** In the 429 for an eviction. That may carry a Retry-After too, but is an answer and not to be waited out. */
    static final String BUDGET_REFUSAL = "disruption budget";

    private static final Logger LOG = LoggerFactory.getLogger(KubeApi.class);
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(60);
    /** Each request in flight takes a connection, and a new one costs a TLS handshake. */
    private static final int MAX_IN_FLIGHT = 40;

    private static final int MAX_WARNINGS = 100;

    /** Reads the body of a successful reply to its end. */
    interface BodyReader<T> {
        T read(InputStream body) throws IOException;
    }

    /** A refusal is thrown only once its reply is read, so that a conflict does not cost its connection. */
    private record ApiReply<T>(
            int status, @Nullable T value, @Nullable ApiException refusal) {}

    private final Credentials credentials;
    private final HttpTransport transport;
    /** With its path, since a proxy may serve the API under one. */
    final String server;

    private final Set<String> loggedWarnings = ConcurrentHashMap.newKeySet();
    private final ExecutorService senders =
            Executors.newFixedThreadPool(MAX_IN_FLIGHT, new NamedThreadFactory("berth-api"));

    KubeApi(Credentials credentials) {
        this.credentials = credentials;
        this.transport = new HttpTransport(credentials);
        this.server = credentials.latest().server.toString().replaceAll("/*([?#].*)?$", "");
    }

    CompletableFuture<JsonNode> get(String path) {
        return async(false, () -> request("GET", path, JSON));
    }

    /** Completes with the object as written. */
    CompletableFuture<JsonNode> patch(String path, String patchType, Object body) {
        return write("PATCH", path, patchType, body);
    }

    CompletableFuture<JsonNode> delete(String path, Object options) {
        return write("DELETE", path, JSON, options);
    }

    CompletableFuture<JsonNode> post(String path, Object body) {
        return write("POST", path, JSON, body);
    }

    /** On the caller's thread, so that a long list holds up no bind. */
    <T> T page(String path, String accept, BodyReader<T> reader) {
        return RetryAfter.blocking(() -> send(() -> request("GET", path, accept), LIST_TIMEOUT, reader));
    }

    /**
     * On the caller's thread, and without regard to Retry-After.
     *
     * @param timeout the longest that the server may send nothing
     * @param onOpen gets an action that ends the request from any thread
     */
    <T> T stream(String path, Duration timeout, Consumer<Runnable> onOpen, BodyReader<T> reader) {
        Supplier<HttpUriRequestBase> requests = () -> {
            HttpUriRequestBase request = request("GET", path, JSON);
            onOpen.accept(request::cancel);
            return request;
        };
        return send(requests, timeout, reader);
    }

    @Override
    public void close() {
        senders.shutdownNow();
        transport.close();
    }

    static ApiException refusal(int status, String message, String retryAfter) {
        return new ApiException(
                status,
                "the API server answered " + status + ": " + Text.line(message, 400),
                message.contains(BUDGET_REFUSAL) ? null : RetryAfter.parse(status, retryAfter));
    }

    private CompletableFuture<JsonNode> write(String method, String path, String contentType, Object body) {
        return async(true, () -> {
            HttpUriRequestBase request = request(method, path, JSON);
            request.addHeader("Content-Type", contentType);
            request.setEntity(new ByteArrayEntity(Json.MAPPER.writeValueAsBytes(body), null));
            return request;
        });
    }

    private CompletableFuture<JsonNode> async(boolean writes, Supplier<HttpUriRequestBase> requests) {
        BodyReader<JsonNode> tree = body -> Json.API_REPLIES.readTree(body.readAllBytes());
        return RetryAfter.async(senders, writes, () -> send(requests, REQUEST_TIMEOUT, tree));
    }

    private HttpUriRequestBase request(String method, String path, String accept) {
        HttpUriRequestBase request = new HttpUriRequestBase(method, URI.create(server + path));
        request.addHeader("Accept", accept);
        return request;
    }

    private <T> T send(Supplier<HttpUriRequestBase> requests, Duration timeout, BodyReader<T> reader) {
        Login login = credentials.validAt(Instant.now());
        HttpUriRequestBase request = requests.get();
        ApiReply<T> reply = exchange(request, login, timeout, reader);
        if (reply.status() == 401) {
            Login renewed = credentials.renew(login);
            if (!renewed.hasSameSecrets(login)) {
                reply = exchange(requests.get(), renewed, timeout, reader);
            }
        } else if (reply.status() == 408 && request.getMethod().equals("GET")) {
            reply = exchange(requests.get(), login, timeout, reader);
        }
        if (reply.refusal() != null) {
            throw reply.refusal();
        }
        return requireNonNull(reply.value());
    }

    private <T> ApiReply<T> exchange(HttpUriRequestBase request, Login login, Duration timeout, BodyReader<T> reader) {
        login.headers.forEach(header -> request.addHeader(header.getKey(), header.getValue()));
        try {
            return transport.execute(request, timeout, response -> read(response, login, reader));
        } catch (IOException | RuntimeException e) {
            ApiException failure = ApiException.of(e);
            throw new ApiException(
                    failure.status(),
                    login.redact(failure.getMessage()),
                    failure.retryAfter().orElse(null));
        }
    }

    private <T> ApiReply<T> read(ClassicHttpResponse response, Login login, BodyReader<T> reader) throws IOException {
        for (Header warning : response.getHeaders("Warning")) {
            String text = Text.line(login.redact(warning.getValue()), 400);
            if (loggedWarnings.size() < MAX_WARNINGS && loggedWarnings.add(text)) {
                LOG.warn("The API server warns: {}", text);
            }
        }
        InputStream body = response.getEntity() == null
                ? InputStream.nullInputStream()
                : response.getEntity().getContent();
        if (response.getCode() / 100 == 2) {
            return new ApiReply<>(response.getCode(), reader.read(body), null);
        }
        String message = login.redact(statusMessage(new String(body.readAllBytes(), UTF_8)));
        Header wait = response.getFirstHeader("Retry-After");
        ApiException refusal = refusal(response.getCode(), message, wait == null ? "" : wait.getValue());
        // Without credentials that it knows, the API server takes the caller for anonymous, who has no rights.
        if (refusal.status() == 401 || (refusal.status() == 403 && message.contains("User \"system:anonymous\""))) {
            refusal = new ApiException(
                    401, "login failed: " + server + " does not accept your credentials; log in again");
        } else if (refusal.status() == 403 && message.contains("cannot impersonate")) {
            refusal = new ApiException(
                    401, "login failed: the kubeconfig's `as` was refused: " + Text.line(message, 400));
        } else if (refusal.status() == 408) {
            // A load balancer may have left it on an idle connection, so it says nothing about this request.
            return new ApiReply<>(408, null, new ApiException(ApiException.NO_REPLY, refusal.getMessage()));
        }
        return new ApiReply<>(refusal.status(), null, refusal);
    }

    private static String statusMessage(String body) {
        try {
            return Json.text(Json.parse(body).path("message"));
        } catch (BadInput notJson) {
            return body.strip();
        }
    }
}
