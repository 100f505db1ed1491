package io.gpuberth.kube;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** The API server refused a request, or its answer never came. */
public final class ApiException extends RuntimeException {
    /** The status of a request that may or may not have been carried out. */
    public static final int NO_REPLY = 0;

    private static final long serialVersionUID = 1;

    private final int status;
    private final @Nullable Duration retryAfter;

    public ApiException(int status, String message) {
        this(status, message, null);
    }

    public ApiException(int status, String message, @Nullable Duration retryAfter) {
        super(message, null, false, false);
        this.status = status;
        this.retryAfter = retryAfter;
    }

    /** What a future failed with. Any other failure counts as a lost reply. */
    public static ApiException of(Throwable failure) {
        Throwable cause = failure;
        while ((cause instanceof CompletionException || cause instanceof ExecutionException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        return cause instanceof ApiException known
                ? known
                : new ApiException(NO_REPLY, "no reply from the API server (" + cause + ")");
    }

    /** Blocks for the result of a request, or throws its failure. */
    public static <T> T await(CompletableFuture<T> request) {
        try {
            return request.join();
        } catch (CompletionException e) {
            throw of(e);
        }
    }

    public int status() {
        return status;
    }

    /** How long the server asked to be left alone. */
    public Optional<Duration> retryAfter() {
        return Optional.ofNullable(retryAfter);
    }

    public boolean isConflict() {
        return status == 409;
    }

    public boolean isNotFound() {
        return status == 404;
    }

    /** Whether the same request could succeed later. */
    public boolean isRetryable() {
        return status == NO_REPLY || status == 429 || status >= 500;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
