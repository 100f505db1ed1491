package io.gpuberth.http;

import io.gpuberth.input.Limits;
import io.gpuberth.verb.Reply;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Reads request bodies within a budget of memory that all requests share. */
final class Bodies {
    /** A JSON tree can take this many times the bytes of its text. */
    private static final int TREE_FACTOR = 40;

    /** The pod and one node are trees at a time, each within the limit on tokens. */
    private static final int MAX_TREE_BYTES = 2 * 70 * Limits.OBJECT_TOKENS;

    private static final long MAX_DISCARDED = 1L << 30;
    private static final int BUDGET = Limits.BODY_BYTES + (16 << 20);
    /** Within the 30 s that the scheduler is configured to wait. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    /** Uses the body, which is not to be kept afterwards. */
    interface Use {
        void accept(byte[] body) throws IOException;
    }

    private final Semaphore budget = new Semaphore(BUDGET);

    /** A caller that is still sending a refused body would otherwise see a broken pipe, and never the reason. */
    static void discard(InputStream in) {
        try {
            in.skipNBytes(MAX_DISCARDED);
        } catch (IOException endedOrGone) {
            // Either way there is nothing left to read.
        }
    }

    /** Returns the refusal when the body was not read. Its length is negative where the request states none. */
    Optional<Reply> read(long stated, InputStream in, Use use) throws IOException, InterruptedException {
        if (stated > Limits.BODY_BYTES) {
            return Optional.of(Reply.error(
                    413,
                    "the request is over the limit of " + (Limits.BODY_BYTES >> 20)
                            + " MiB; set nodeCacheCapable: true"));
        }
        int size = stated < 0 ? Limits.UNSIZED_BODY_BYTES : (int) stated;
        // Even the largest request leaves some for the small ones.
        int charge = (int) Math.min(Limits.BODY_BYTES, size + Math.min((long) TREE_FACTOR * size, MAX_TREE_BYTES));
        if (!budget.tryAcquire(charge) && !budget.tryAcquire(charge, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)) {
            return Optional.of(Reply.error(503, "too many large requests at once"));
        }
        try {

            byte[] body = stated < 0 ? in.readNBytes(size + 1) : new byte[size];
            if (body.length > size) {
                return Optional.of(Reply.error(
                        413, "a request without Content-Length is over the limit of " + (size >> 20) + " MiB"));
            }
            if (stated >= 0 && in.readNBytes(body, 0, size) < size) {
                return Optional.of(Reply.error(400, "the request ended before its Content-Length"));
            }
            use.accept(body);
            return Optional.empty();
        } finally {
            budget.release(charge);
        }
    }
}
