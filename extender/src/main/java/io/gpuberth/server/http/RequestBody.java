package io.gpuberth.server.http;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.Limits;
import io.javalin.http.ContentTooLargeResponse;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Function;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.BufferUtil;
import org.jspecify.annotations.Nullable;

/** One POST's body. Its memory follows what has come and not what was announced, until it has its turn as a large one. */
public final class RequestBody {
    static final String ATTRIBUTE = RequestBody.class.getName();

    private static final int LARGE_BYTES = 1 << 20;

    private final Request request;
    private final RequestBodies memory;
    private volatile ByteArrayOutputStream received = new ByteArrayOutputStream();
    private volatile boolean whole;
    private volatile @Nullable HttpResponseException refusal;

    RequestBody(Request request, RequestBodies memory) {
        this.request = request;
        this.memory = memory;
        request.setAttribute(ATTRIBUTE, this);
        if (request.getLength() > Limits.BODY_BYTES) {
            refuse(
                    413,
                    "the request is over the limit of " + (Limits.BODY_BYTES >> 20)
                            + " MiB; set nodeCacheCapable: true");
        }
    }

    /**
     * Hands the whole body of a route's request to the parser.
     *
     * @throws HttpResponseException if it is too large, or there is no memory for it in time
     */
    public static <T> T parse(Context context, Function<byte[], T> parser) throws IOException, InterruptedException {
        RequestBody body = requireNonNull(context.attribute(ATTRIBUTE));
        return body.memory.parse(body.take(), parser);
    }

    /** Runs {@code ready} once the body is whole, large or refused, or else tells that the caller has gone. */
    void receive(Runnable ready, Consumer<Throwable> gone) {
        while (!whole && refusal == null && !isLarge()) {
            Content.Chunk chunk = request.read();
            if (chunk == null) {
                request.demand(() -> receive(ready, gone));
                return;
            }
            if (Content.Chunk.isFailure(chunk)) {
                gone.accept(chunk.getFailure());
                return;
            }
            // The stream's buffer grows by doubling.
            memory.reserve(this, 2 * chunk.remaining());
            received.writeBytes(BufferUtil.toArray(chunk.getByteBuffer()));
            whole = chunk.isLast();
            chunk.release();
        }
        if (isLarge()) {
            // Its route blocks for the rest, which would never come inside Jetty's callback for this part.
            request.getContext().execute(ready);
        } else {
            ready.run();
        }
    }

    boolean isLarge() {
        return received.size() > LARGE_BYTES;
    }

    void refuse(int status, String why) {
        refusal = new HttpResponseException(status, why);
        received = new ByteArrayOutputStream();
    }

    void drop() {
        refuse(503, LargeBodyQueue.BUSY);
        request.getConnectionMetaData().getConnection().getEndPoint().close(new EofException(LargeBodyQueue.BUSY));
    }

    /** Keeps nothing, since a bind's request lives as long as the bind. It blocks only for the rest of a large body. */
    private byte[] take() throws IOException {
        memory.release(this);
        byte[] beginning = received.toByteArray();
        received = new ByteArrayOutputStream();
        if (refusal != null) {
            throw refusal;
        }
        if (whole) {
            return beginning;
        }
        long length = request.getLength();
        byte[] bytes = Arrays.copyOf(beginning, length < 0 ? Limits.UNSIZED_BODY_BYTES : (int) length);
        InputStream rest = Content.Source.asInputStream(request);
        int size = beginning.length + rest.readNBytes(bytes, beginning.length, bytes.length - beginning.length);
        if (rest.read() >= 0) {
            // Gives back the buffer that it holds.
            rest.skipNBytes(rest.available());
            throw new ContentTooLargeResponse(
                    "a request without Content-Length is over the limit of " + (bytes.length >> 20) + " MiB");
        }
        return size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
    }
}
