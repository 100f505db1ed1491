package io.gpuberth.server.http;

import java.time.Duration;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.QoSHandler;
import org.eclipse.jetty.util.Callback;

/** Lets large requests through one at a time, so that the heap holds one. The others wait without a thread. */
final class LargeBodyQueue extends QoSHandler {
    static final String BUSY = "too many large requests at once";
    /** Within the 30 s that the scheduler is configured to wait. */
    static final Duration MAX_WAIT = Duration.ofSeconds(20);

    @SuppressWarnings("unchecked") // Jetty's generic varargs
    LargeBodyQueue() {
        include((Request request) ->
                request.getAttribute(RequestBody.ATTRIBUTE) instanceof RequestBody body && body.isLarge());
        setMaxRequestCount(1);
        setMaxSuspendedRequestCount(-1);
        setMaxSuspend(MAX_WAIT);
    }

    /** Whoever finds the longest queue goes first, so that a crowd of stalled callers delays a later one by one turn. */
    @Override
    protected int getPriority(Request request) {
        return getSuspendedRequestCount();
    }

    /** The route words the refusal, and counts it. */
    @Override
    protected void expireSuspended(Request request, Response response, Callback done) {
        ((RequestBody) request.getAttribute(RequestBody.ATTRIBUTE)).refuse(503, BUSY);
        RequestBodies.passOn(getHandler(), request, response, done);
    }
}
