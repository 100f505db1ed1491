package io.gpuberth.scheduler.bind;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.EventLoop;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends the requests of all binds, the oldest bind's first. In plain order of arrival, a slow API server would bring
 * every bind of a burst halfway and none to its end. On the loop only.
 */
final class ApiRequestQueue {
    /** With the background writes, as many as the client sends at once. */
    private static final int AT_ONCE = 32;

    /** A webhook that hangs on one namespace's pods must leave the others some. */
    private static final int AT_ONCE_IN_NAMESPACE = 24;

    private static final Comparator<QueuedRequest<?>> OLDEST_FIRST =
            Comparator.comparingLong((QueuedRequest<?> each) -> each.bind).thenComparingLong(each -> each.number);

    private static final class NamespaceQueue {
        final TreeSet<QueuedRequest<?>> waiting = new TreeSet<>(OLDEST_FIRST);
        int inFlight;
    }

    private final class QueuedRequest<T> {
        final NamespaceQueue namespace;
        final long bind;
        final long number = ++requests;
        final Supplier<? extends CompletableFuture<T>> start;
        final Consumer<? super T> done;
        final Consumer<ApiException> failed;

        @Nullable
        CompletableFuture<T> reply;

        QueuedRequest(
                NamespaceQueue namespace,
                long bind,
                Supplier<? extends CompletableFuture<T>> start,
                Consumer<? super T> done,
                Consumer<ApiException> failed) {
            this.namespace = namespace;
            this.bind = bind;
            this.start = start;
            this.done = done;
            this.failed = failed;
        }

        void send() {
            namespace.waiting.remove(this);
            namespace.inFlight++;
            inFlight++;
            long sent = loop.nanos();
            reply = start.get();
            loop.after(
                    reply,
                    result -> ended(namespace, sent, () -> done.accept(result)),
                    failure -> ended(namespace, sent, () -> failed.accept(failure)));
        }

        void drop() {
            if (!namespace.waiting.remove(this) && reply != null) {
                reply.cancel(false);
            }
        }
    }

    private final EventLoop loop;
    private final Map<String, NamespaceQueue> namespaces = new HashMap<>();
    private long requests;
    private int inFlight;
    private long usualNanos;

    ApiRequestQueue(EventLoop loop) {
        this.loop = loop;
    }

    /**
     * @param bind the bind's number, in order of arrival
     * @return drops the request, unless it has been sent
     */
    <T> Runnable add(
            String namespace,
            long bind,
            Supplier<? extends CompletableFuture<T>> start,
            Consumer<? super T> done,
            Consumer<ApiException> failed) {
        QueuedRequest<T> request = new QueuedRequest<>(
                namespaces.computeIfAbsent(namespace, unused -> new NamespaceQueue()), bind, start, done, failed);
        request.namespace.waiting.add(request);
        sendNext();
        return request::drop;
    }

    /** How long requests have lately taken. */
    long usualNanos() {
        return usualNanos;
    }

    /** The bind goes on first, so that its next request can take the place of this one. */
    private void ended(NamespaceQueue namespace, long sent, Runnable next) {
        usualNanos += (loop.nanos() - sent - usualNanos) / 8;
        next.run();
        namespace.inFlight--;
        inFlight--;
        sendNext();
    }

    private void sendNext() {
        while (inFlight < AT_ONCE) {
            namespaces.values().removeIf(each -> each.inFlight == 0 && each.waiting.isEmpty());
            Optional<QueuedRequest<?>> oldest = namespaces.values().stream()
                    .filter(each -> each.inFlight < AT_ONCE_IN_NAMESPACE && !each.waiting.isEmpty())
                    .<QueuedRequest<?>>map(each -> each.waiting.first())
                    .min(OLDEST_FIRST);
            if (oldest.isEmpty()) {
                return;
            }
            oldest.get().send();
        }
    }
}
