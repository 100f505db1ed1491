package io.gpuberth.server.http;

import io.gpuberth.input.Limits;
import io.javalin.http.ServiceUnavailableResponse;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/**
 * Holds back each POST, without a thread, until its body or the first MiB of it has come. Jetty's EagerContentHandler
 * does that too, but sets no bound on what all callers hold together.
 */
final class RequestBodies extends Handler.Wrapper {
    private static final int ARRIVING_BYTES = 32 << 20;
    /** A JSON tree can take this many times the bytes of its text. */
    private static final int TREE_FACTOR = 40;
    /** The pod and one node are trees at a time, each within the limit on tokens. */
    private static final int MAX_TREE_BYTES = 2 * 70 * Limits.OBJECT_TOKENS;

    /** Even the largest request leaves some for the small ones. */
    private final Semaphore treeBytes = new Semaphore(MAX_TREE_BYTES + (16 << 20));
    /** The memory that each body holds until it is whole or has its turn, oldest first. */
    private final Map<RequestBody, Integer> arriving = new LinkedHashMap<>();

    private int arrivingBytes;

    RequestBodies(Handler next) {
        super(next);
    }

    @Override
    public boolean handle(Request request, Response response, Callback done) throws Exception {
        if (!request.getMethod().equals("POST")) {
            return super.handle(request, response, done);
        }
        RequestBody body = new RequestBody(request, this);
        Request.addCompletionListener(request, failure -> release(body));
        // A caller that is still sending a refused body would otherwise see a broken pipe, and never the reason.
        Callback drained =
                Callback.from(() -> Content.Source.consumeAll(request, Callback.from(done::succeeded)), done::failed);
        body.receive(() -> passOn(getHandler(), request, response, drained), done::failed);
        return true;
    }

    static void passOn(Handler next, Request request, Response response, Callback done) {
        try {
            if (!next.handle(request, response, done)) {
                Response.writeError(request, response, done, 404);
            }
        } catch (Exception | Error e) {
            done.failed(e);
        }
    }

    /** Never waits. A sound caller is done in milliseconds, so those that have taken longest make room. */
    void reserve(RequestBody body, int bytes) {
        List<RequestBody> dropped = new ArrayList<>();
        synchronized (arriving) {
            arriving.merge(body, bytes, Integer::sum);
            arrivingBytes += bytes;
            while (arrivingBytes > ARRIVING_BYTES) {
                RequestBody oldest = arriving.keySet().iterator().next();
                release(oldest);
                dropped.add(oldest);
            }
        }
        dropped.forEach(RequestBody::drop);
    }

    void release(RequestBody body) {
        synchronized (arriving) {
            arrivingBytes -= Objects.requireNonNullElse(arriving.remove(body), 0);
        }
    }

    /** Runs the parser once there is memory for its trees. It waits only behind requests that are being worked on. */
    <T> T parse(byte[] body, Function<byte[], T> parser) throws InterruptedException {
        int bytes = (int) Math.min((long) TREE_FACTOR * body.length, MAX_TREE_BYTES);
        if (!treeBytes.tryAcquire(bytes, LargeBodyQueue.MAX_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
            throw new ServiceUnavailableResponse(LargeBodyQueue.BUSY);
        }
        try {
            return parser.apply(body);
        } finally {
            treeBytes.release(bytes);
        }
    }
}
