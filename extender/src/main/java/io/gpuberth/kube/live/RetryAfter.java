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
record RetryAfter<T>(Executor senders, boolean writes, Supplier<T> request, CompletableFuture<T> result) {
    private static final int MAX_RETRIES = 10;
    /** client-go has no such cap, but one odd reply of a proxy should not end a watch for a day. */
    private static final long MAX_SECONDS = 120;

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
                if (retries == MAX_RETRIES) {
                    throw refusal;
                }
                sleep(refusal.retryAfter().orElseThrow(() -> refusal), refusal);
            }
        }
    }

    /** If the thread is interrupted, as when the client is closed, the failure stands. */
    static void sleep(Duration time, ApiException failure) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
            throw failure;
        }
    }

    /** Sends on one of the senders, and waits on none. Once the result is cancelled, no further try begins. */
    static <T> CompletableFuture<T> async(Executor senders, boolean writes, Supplier<T> request) {
        RetryAfter<T> call = new RetryAfter<>(senders, writes, request, new CompletableFuture<>());
        call.enqueue(0, null);
        return call.result;
    }

    private void enqueue(int retries, @Nullable ApiException serverError) {
        try {
            senders.execute(() -> send(retries, serverError));
        } catch (RejectedExecutionException closed) {
            result.completeExceptionally(ApiException.of(closed));
        }
    }

    private void send(int retries, @Nullable ApiException earlierError) {
        try {
            if (!result.isDone()) {
                result.complete(request.get());
            }
        } catch (RuntimeException | Error e) {
            ApiException failure = ApiException.of(e);
            // A write that met a 5xx may have been carried out, and a conflict with itself must not say otherwise.
            ApiException serverError = writes && failure.status() >= 500 ? failure : earlierError;
            if (retries == MAX_RETRIES || failure.retryAfter().isEmpty()) {
                result.completeExceptionally(serverError == null ? failure : serverError);
            } else {
                long millis = failure.retryAfter().get().toMillis();
                CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, Runnable::run)
                        .execute(() -> enqueue(retries + 1, serverError));
            }
        }
    }
}
