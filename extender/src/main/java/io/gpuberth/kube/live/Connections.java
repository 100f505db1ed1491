package io.gpuberth.kube.live;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.NoHttpResponseException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.DefaultConnectionReuseStrategy;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.message.MessageSupport;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * Kept-alive HTTP/1.1 connections, each in use by one blocking call at a time. On HTTP/2 every watch and bind would
 * share one, and hang together when it dies silently. Safe on any thread.
 */
final class Connections implements AutoCloseable {
    /** The API server closes a connection that has been idle for 90 s. */
    private static final Duration KEEP_IDLE = Duration.ofSeconds(60);
    /** Asking whether the server has closed a connection takes milliseconds, which a burst should not pay. */
    static final Duration TRUST_IDLE = Duration.ofSeconds(1);

    /** Reads a reply to its end, or throws. */
    interface Reader<T> {
        T read(HttpResponse head, InputStream body) throws IOException;
    }

    private static final class Link {
        final Socket raw;
        final DefaultBHttpClientConnection http = new DefaultBHttpClientConnection(Http1Config.DEFAULT);
        long idleSince;

        Link(Socket raw) {
            this.raw = raw;
        }
    }

    private final Dialer dialer;
    private final Set<Link> open = new HashSet<>();
    /** The most recently used comes first. */
    private final Deque<Link> idle = new ArrayDeque<>();

    private boolean closed;

    Connections(Dialer dialer) {
        this.dialer = dialer;
    }

    /**
     * Sends the request once.
     *
     * @param silence the longest that the server may send nothing
     * @param abort gets the means to end the call from another thread, and null once that is no longer to be used
     */
    <T> T exchange(ClassicHttpRequest request, Duration silence, Consumer<@Nullable Runnable> abort, Reader<T> reader)
            throws IOException, HttpException {
        Link link = take();
        boolean reusable = false;
        try {
            abort.accept(() -> drop(link));
            if (!link.raw.isConnected()) {
                link.http.bind(dialer.connect(link.raw));
            }
            link.http.setSocketTimeout(Timeout.of(silence));
            ClassicHttpResponse response = send(link, request);
            HttpEntity body = response.getEntity();
            T result = reader.read(response, body == null ? InputStream.nullInputStream() : body.getContent());
            reusable = DefaultConnectionReuseStrategy.INSTANCE.keepAlive(request, response, HttpCoreContext.create());
            return result;
        } finally {
            abort.accept(null);
            if (reusable) {
                keep(link);
            } else {
                drop(link);
            }
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        Set.copyOf(open).forEach(this::drop);
    }

    private ClassicHttpResponse send(Link link, ClassicHttpRequest request) throws IOException, HttpException {
        try {
            link.http.sendRequestHeader(request);
            link.http.sendRequestEntity(request);
            link.http.flush();
            ClassicHttpResponse response;
            do {
                response = link.http.receiveResponseHeader();
            } while (response != null && response.getCode() < HttpStatus.SC_OK);
            if (response == null) {
                throw new NoHttpResponseException("the connection was closed");
            }
            if (MessageSupport.canResponseHaveBody(request.getMethod(), response)) {
                link.http.receiveResponseEntity(response);
            }
            return response;
        } catch (IOException e) {
            // Whatever broke this connection has likely broken the others.
            dropIdle();
            throw e;
        }
    }

    private Link take() throws IOException {
        for (Link link = nextIdle(); link != null; link = nextIdle()) {
            if (!idleFor(link, TRUST_IDLE) || isQuiet(link)) {
                return link;
            }
            drop(link);
        }
        return fresh();
    }

    private synchronized @Nullable Link nextIdle() {
        while (!idle.isEmpty() && idleFor(idle.getLast(), KEEP_IDLE)) {
            drop(idle.getLast());
        }
        return idle.pollFirst();
    }

    private synchronized Link fresh() throws IOException {
        if (closed) {
            throw new IOException("the client is closed");
        }
        Link link = new Link(dialer.unconnected());
        open.add(link);
        return link;
    }

    private synchronized void keep(Link link) {
        if (open.contains(link)) {
            link.idleSince = System.nanoTime();
            idle.addFirst(link);
        }
    }

    private synchronized void dropIdle() {
        while (!idle.isEmpty()) {
            drop(idle.getFirst());
        }
    }

    private synchronized void drop(Link link) {
        open.remove(link);
        idle.remove(link);
        try {
            link.raw.close();
        } catch (IOException alreadyBroken) {
            // It is of no more use either way.
        }
    }

    /** A balancer may write a 408 before it closes, which must not pass for the next reply. */
    private static boolean isQuiet(Link link) {
        try {
            return !link.http.isStale() && !link.http.isDataAvailable(Timeout.ONE_MILLISECOND);
        } catch (IOException broken) {
            return false;
        }
    }

    private static boolean idleFor(Link link, Duration time) {
        return System.nanoTime() - link.idleSince > time.toNanos();
    }
}
