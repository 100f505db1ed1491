package io.gpuberth.server.http;

import io.gpuberth.input.Limits;
import io.gpuberth.scheduler.extender.VerbResponse;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/**
 * One request's body. It holds no thread while it waits for the caller. Its memory follows what has come and not what
 * was announced, until it proves large and takes its turn for the rest.
 */
final class Body implements BodyBudget.Caller {
    /** The request attribute under which a route finds it. */
    static final String ATTRIBUTE = Body.class.getName();

    private static final String BUSY = "too many large requests at once";

    private final Request request;
    private final BodyBudget budget;
    /** The most that can come, or that is taken without Content-Length. */
    private final long limit;

    private byte[] bytes = new byte[0];
    private int size;
    private @Nullable VerbResponse refusal;
    private volatile @Nullable CompletableFuture<Boolean> turn;

    Body(Request request, BodyBudget budget) {
        this.request = request;
        this.budget = budget;
        this.limit = request.getLength() < 0 ? Limits.UNSIZED_BODY_BYTES : request.getLength();
    }

    /** Runs {@code ready} once the body is whole or refused, or else tells that the caller has gone. */
    void receive(Runnable ready, Consumer<Throwable> gone) {
        if (limit > Limits.BODY_BYTES) {
            refuse(
                    413,
                    "the request is over the limit of " + (Limits.BODY_BYTES >> 20)
                            + " MiB; set nodeCacheCapable: true");
        }
        for (boolean last = false; !last && refusal == null; ) {
            if (size > BodyBudget.SMALL_BYTES && turn == null) {
                awaitTurn(() -> receive(ready, gone));
                return;
            }
            Content.Chunk chunk = request.read();
            if (chunk == null) {
                request.demand(() -> receive(ready, gone));
                return;
            }
            if (Content.Chunk.isFailure(chunk)) {
                budget.releaseBeginning(this);
                gone.accept(chunk.getFailure());
                return;
            }
            append(chunk.getByteBuffer());
            last = chunk.isLast();
            chunk.release();
        }
        budget.releaseBeginning(this);
        ready.run();
    }

    boolean isRefused() {
        return refusal != null;
    }

    /** Lends the bytes to a parser, or returns the refusal. They are not to be kept after the reply. */
    Optional<VerbResponse> parse(Consumer<byte[]> parser) throws InterruptedException {
        if (refusal != null) {
            return Optional.of(refusal);
        }
        if (!budget.reserveTree(size)) {
            return Optional.of(VerbResponse.error(503, BUSY));
        }
        try {
            byte[] whole = size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
            // A bind's request lives on for as long as the bind.
            bytes = new byte[0];
            parser.accept(whole);
            return Optional.empty();
        } finally {
            budget.releaseTree(size);
        }
    }

    @Override
    public void drop() {
        CompletableFuture<Boolean> awaited = turn;
        if (awaited == null) {
            request.getConnectionMetaData().getConnection().getEndPoint().close(new EofException(BUSY));
        } else {
            awaited.complete(false);
        }
    }

    private void append(ByteBuffer more) {
        int needed = size + more.remaining();
        if (needed > limit) {
            refuse(413, "a request without Content-Length is over the limit of " + (limit >> 20) + " MiB");
            return;
        }
        if (needed > bytes.length) {
            int capacity = (int)
                    (turn != null
                            ? limit
                            : Math.min(limit, Math.max(needed, Math.min(4L * needed, BodyBudget.SMALL_BYTES))));
            if (turn == null) {
                budget.growBeginning(this, capacity - bytes.length);
            }
            bytes = Arrays.copyOf(bytes, capacity);
        }
        more.get(bytes, size, more.remaining());
        size = needed;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a turn never fails
    private void awaitTurn(Runnable resume) {
        CompletableFuture<Boolean> awaited = budget.reserveLarge((int) limit);
        turn = awaited;
        awaited.thenAcceptAsync(
                granted -> {
                    budget.releaseBeginning(this);
                    if (granted) {
                        Request.addCompletionListener(request, failure -> {
                            bytes = new byte[0];
                            budget.releaseLarge((int) limit);
                        });
                    } else {
                        refuse(503, BUSY);
                    }
                    resume.run();
                },
                request.getContext());
    }

    private void refuse(int status, String why) {
        refusal = VerbResponse.error(status, why);
        bytes = new byte[0];
    }
}
