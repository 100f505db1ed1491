package io.gpuberth.kube;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The one thread on which the cache changes and binds advance, with its clocks. Nothing on it blocks, so one
 * node's wait delays no other, and a simulation can stand in for it.
 */
public interface EventLoop extends Executor {
    /** Runs the task later. The returned action cancels it. */
    Runnable schedule(Duration delay, Runnable task);

    /** Monotonic, for ages and deadlines. */
    long nanos();

    /** The wall clock, only for what is written to the cluster. */
    Instant now();

    /** Whether a task has thrown, and so may have left its work half done. Safe on any thread. */
    default boolean hasFailed() {
        return false;
    }

    /** Throws unless the caller is a task of this loop. What is not thread-safe calls it on the way in. */
    default void assertOnLoop() {}

    /** For another thread: waits a moment for a task of this loop. A loop without a thread of its own cannot be waited for. */
    default void await(CountDownLatch done) {}

    /** Runs work that would hold up the loop. A loop without a thread of its own runs it at once. */
    default <T> CompletableFuture<T> offload(Supplier<T> work) {
        return CompletableFuture.completedFuture(work.get());
    }

    default Duration since(long nanos) {
        return Duration.ofNanos(nanos() - nanos);
    }

    default void every(Duration period, Runnable task) {
        schedule(period, () -> {
            every(period, task);
            task.run();
        });
    }

    /** Continues on this loop when the request ends. */
    @SuppressWarnings("FutureReturnValueIgnored") // both outcomes are handed on
    default <T> void after(CompletableFuture<T> request, Consumer<? super T> done, Consumer<ApiException> failed) {
        request.whenComplete((result, failure) -> execute(() -> {
            if (failure == null) {
                done.accept(result);
            } else {
                failed.accept(ApiException.of(failure));
            }
        }));
    }
}
