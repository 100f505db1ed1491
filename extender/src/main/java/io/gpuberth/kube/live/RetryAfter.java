package io.gpuberth.kube.live;

import io.gpuberth.kube.ApiException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** client-go's rule: after a 429 or 5xx with a Retry-After in seconds, wait that long and try again, up to 10 times. */
final class RetryAfter {
    private static final int MAX_RETRIES = 10;
    /** client-go has no such cap, but one odd reply of a proxy should not end a watch for a day. */
    private static final long MAX_SECONDS = 120;

    private RetryAfter() {}

    /** The wait that a reply asks for, if any. */
    static @Nullable Duration parse(int status, String header) {
        String seconds = header.strip();
        return (status == 429 || status >= 500) && seconds.matches("[0-9]{1,18}")
                ? Duration.ofSeconds(Math.min(Long.parseLong(seconds), MAX_SECONDS))
                : null;
    }

    /** Sends and waits on the caller's thread. */
    static <T> T blocking(Supplier<T> request) {
        for (int retries = 0; ; retries++) {
            try {
                return request.get();
            } catch (ApiException refusal) {
                if (retries == MAX_RETRIES || refusal.retryAfter().isEmpty()) {
                    throw refusal;
                }
                try {
                    Thread.sleep(refusal.retryAfter().get().toMillis());
                } catch (InterruptedException closed) {
                    Thread.currentThread().interrupt();
                    throw refusal;
                }
            }
        }
    }

    /** Sends on one of the senders, and waits on none. Once the result is cancelled, no further try begins. */
    static <T> CompletableFuture<T> async(Executor senders, boolean writes, Supplier<T> request) {
        RetriedCall<T> call = new RetriedCall<>(senders, writes, request);
        call.enqueue();
        return call.result;
    }

    private static final class RetriedCall<T> {
        private final CompletableFuture<T> result = new CompletableFuture<>();
        private final Executor senders;
        private final boolean writes;
        private final Supplier<T> request;
        private int retries;
        /** A write that met a 5xx may have been carried out, and a conflict with itself must not say otherwise. */
        private @Nullable ApiException serverError;

        RetriedCall(Executor senders, boolean writes, Supplier<T> request) {
            this.senders = senders;
            this.writes = writes;
            this.request = request;
        }

        void enqueue() {
            try {
                senders.execute(this::send);
            } catch (RejectedExecutionException closed) {
                result.completeExceptionally(ApiException.of(closed));
            }
        }

        private void send() {
            try {
                if (!result.isDone()) {
                    result.complete(request.get());
                }
            } catch (RuntimeException | Error e) {
                failed(ApiException.of(e));
            }
        }

        private void failed(ApiException failure) {
            if (writes && failure.status() >= 500) {
                serverError = failure;
            }
            if (retries++ == MAX_RETRIES || failure.retryAfter().isEmpty()) {
                result.completeExceptionally(serverError == null ? failure : serverError);
            } else {
                CompletableFuture.delayedExecutor(
                                failure.retryAfter().get().toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                        .execute(this::enqueue);
            }
        }
    }
}
