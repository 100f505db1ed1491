package io.gpuberth.report.ui;

import io.gpuberth.kube.ApiException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells within seconds that the API server hangs, which a watch cannot: a quiet one hears nothing for a minute. It sends
 * a request only while someone asks, and one at a time.
 */
final class ApiServerProbe {
    static final String NO_ANSWER = "the API server does not answer";

    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final Supplier<CompletableFuture<?>> request;
    private final LongSupplier nanos;

    /** Completes with what was wrong with the reply, or empty. */
    private @Nullable CompletableFuture<String> reply;

    private long sentAt;
    private String fault = "";

    ApiServerProbe(Supplier<CompletableFuture<?>> request, LongSupplier nanos) {
        this.request = request;
        this.nanos = nanos;
    }

    /** Empty while the API server answers. It never waits. */
    synchronized String fault() {
        long now = nanos.getAsLong();
        if (reply != null && reply.isDone()) {
            fault = reply.join();
        } else if (reply != null && now - sentAt >= PATIENCE.toNanos()) {
            fault = NO_ANSWER;
        }
        if (reply == null || (reply.isDone() && now - sentAt >= INTERVAL.toNanos())) {
            sentAt = now;
            reply = request.get()
                    .handle((object, failure) ->
                            failure != null && ApiException.of(failure).isRetryable()
                                    ? sentence(ApiException.of(failure))
                                    : "");
        }
        return fault;
    }

    /** Without the client's own words, which name exceptions and addresses. */
    static String sentence(ApiException failure) {
        return failure.status() == ApiException.NO_REPLY
                ? NO_ANSWER
                : "the API server answers with status " + failure.status();
    }
}
