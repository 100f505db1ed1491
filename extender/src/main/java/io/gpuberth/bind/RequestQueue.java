package io.gpuberth.bind;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Loop;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends the requests of all binds, the oldest bind's first. In plain order of arrival, a slow API server would bring
 * every bind of a burst halfway and none to its end. On the loop only.
 */
final class RequestQueue {
    /** With the background writes, as many as the client sends at once. */
    static final int AT_ONCE = 24;

    private final class Request<T> {
        final long bind;
        final long number = ++requests;
        final Supplier<? extends CompletableFuture<T>> start;
        final Consumer<? super T> done;
        final Consumer<ApiException> failed;

        @Nullable
        CompletableFuture<T> reply;

        Request(
                long bind,
                Supplier<? extends CompletableFuture<T>> start,
                Consumer<? super T> done,
                Consumer<ApiException> failed) {
            this.bind = bind;
            this.start = start;
            this.done = done;
            this.failed = failed;
        }

        void send() {
            inFlight++;
            long sent = loop.nanos();
            reply = start.get();
            loop.after(
                    reply,
                    result -> ended(sent, () -> done.accept(result)),
                    failure -> ended(sent, () -> failed.accept(failure)));
        }

        void drop() {
            if (!waiting.remove(this) && reply != null) {
                reply.cancel(false);
            }
        }
    }

    private final Loop loop;
    private final TreeSet<Request<?>> waiting = new TreeSet<>(
            Comparator.comparingLong((Request<?> each) -> each.bind).thenComparingLong(each -> each.number));
    private long requests;
    private int inFlight;
    private long usualNanos;

    RequestQueue(Loop loop) {
        this.loop = loop;
    }

    /**
     * @param bind the bind's number, in order of arrival
     * @return drops the request, unless it has been sent
     */
    <T> Runnable add(
            long bind,
            Supplier<? extends CompletableFuture<T>> start,
            Consumer<? super T> done,
            Consumer<ApiException> failed) {
        Request<T> request = new Request<>(bind, start, done, failed);
        waiting.add(request);
        sendNext();
        return request::drop;
    }

    /** How long requests have lately taken. */
    long usualNanos() {
        return usualNanos;
    }

    /** The bind goes on first, so that its next request can take the place of this one. */
    private void ended(long sent, Runnable next) {
        usualNanos += (loop.nanos() - sent - usualNanos) / 8;
        next.run();
        inFlight--;
        sendNext();
    }

    private void sendNext() {
        while (inFlight < AT_ONCE && !waiting.isEmpty()) {
            Request<?> first = waiting.first();
            waiting.remove(first);
            first.send();
        }
    }
}
