package io.gpuberth.server.http;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jetty.http.HttpParser;
import org.eclipse.jetty.io.AbstractEndPoint;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.io.ssl.SslConnection;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.internal.HttpConnection;
import org.eclipse.jetty.util.component.AbstractLifeCycle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes the connections of callers that stall or trickle, in their headers, in their body or in taking the reply.
 * Jetty's idle timeout cannot: each byte resets it, and it must be long for the scheduler's idle connections.
 */
final class StalledCallers extends AbstractLifeCycle {
    private static final Logger LOG = LoggerFactory.getLogger(StalledCallers.class);
    /** Time is counted in looks, so that a pause of this process is held against no caller. */
    private static final Duration LOOK_EVERY = Duration.ofSeconds(1);

    private static final int MIN_BYTES_PER_LOOK = 64 << 10;
    private static final int MAX_SLOW_LOOKS = 5;
    private static final int MAX_LOOKS = 60;

    /** How long one call has kept the server waiting: slowly in a row, and in all. */
    private record PendingIo(long call, long bytes, int slowLooks, int looks) {}

    private final Connector connector;
    private Map<EndPoint, PendingIo> waits = Map.of();

    StalledCallers(Connector connector) {
        this.connector = connector;
    }

    @Override
    protected void doStart() {
        connector.getScheduler().schedule(this::look, LOOK_EVERY);
    }

    private void look() {
        if (!isRunning()) {
            return;
        }
        connector.getScheduler().schedule(this::look, LOOK_EVERY);
        Map<EndPoint, PendingIo> now = new HashMap<>();
        int dropped = 0;
        for (EndPoint end : connector.getConnectedEndPoints()) {
            Connection connection = end.getConnection() instanceof SslConnection tls
                    ? tls.getSslEndPoint().getConnection()
                    : end.getConnection();
            if (connection instanceof HttpConnection http && waitsForCaller(end, http.getParser())) {
                PendingIo wait = next(end, http.getParser().getBeginNanoTime(), http.getBytesIn() + http.getBytesOut());
                now.put(end, wait);
                if (wait.slowLooks() >= MAX_SLOW_LOOKS || wait.looks() >= MAX_LOOKS) {
                    end.close(new EofException("the caller stalled"));
                    dropped++;
                }
            }
        }
        waits = now;
        if (dropped > 0) {
            LOG.atWarn().addKeyValue("callers", dropped).log("Dropped stalled callers");
        }
    }

    private PendingIo next(EndPoint end, long call, long bytes) {
        PendingIo before = waits.get(end);
        if (before == null || before.call() != call) {
            return new PendingIo(call, bytes, 0, 0);
        }
        boolean slow = bytes - before.bytes() < MIN_BYTES_PER_LOOK;
        return new PendingIo(call, bytes, slow ? before.slowLooks() + 1 : 0, before.looks() + 1);
    }

    /** Not between calls, nor while a body waits for its turn or a bind for its end. */
    private static boolean waitsForCaller(EndPoint end, HttpParser parser) {
        boolean midRequest = !parser.isStart() && (parser.inHeaderState() || parser.inContentState());
        return (midRequest && end.isFillInterested())
                || (end instanceof AbstractEndPoint socket
                        && socket.getWriteFlusher().isPending());
    }
}
