package io.gpuberth.cluster.kube;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Source;
import io.gpuberth.cluster.Watcher;
import io.gpuberth.input.Json;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import tools.jackson.databind.JsonNode;

/** One watch request: a stream of events, a line each. */
final class WatchStream {
    /** The server ends each watch after this long, so a quiet cluster can be told from a dead connection. */
    private static final int WATCH_SECONDS = 10;

    private static final int PATIENCE_SECONDS = WATCH_SECONDS + 5;

    private final Watcher watcher;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private byte[] line = new byte[16 << 10];
    private int length;
    private long version;

    WatchStream(Watcher watcher, long version) {
        this.watcher = watcher;
        this.version = version;
    }

    /** Delivers events until the server ends the watch, or {@link #end} does. */
    @SuppressWarnings("FutureReturnValueIgnored") // the outcome goes to ended
    void follow(KubeApi api, Source source) throws InterruptedException {
        String path = Pages.query(source) + "&watch=true&allowWatchBookmarks=true&timeoutSeconds=" + WATCH_SECONDS
                + "&resourceVersion=" + reached();
        CompletableFuture<HttpResponse<AsyncBody>> opening = api.stream(path, (buffers, body) -> {
            read(buffers);
            body.consume();
        });
        opening.thenCompose(this::opened).whenComplete((done, failure) -> {
            if (failure == null) {
                ended.complete(true);
            } else {
                ended.completeExceptionally(failure);
            }
        });
        try {
            ended.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            throw ApiException.of(e);
        } finally {
            opening.thenAccept(response -> response.body().cancel());
            opening.cancel(true);
        }
    }

    /** Nothing is delivered after this. Returns the version to resume from. */
    synchronized long end() {
        ended.complete(true);
        return version;
    }

    private synchronized long reached() {
        return version;
    }

    private synchronized CompletableFuture<Void> opened(HttpResponse<AsyncBody> response) {
        if (!response.isSuccessful()) {
            throw KubeApi.refusal(response.code(), "the watch was refused");
        }
        if (!ended.isDone()) {
            watcher.progress(version);
        }
        response.body().consume();
        return response.body().done();
    }

    private synchronized void read(List<ByteBuffer> buffers) {
        for (ByteBuffer buffer : buffers) {
            int end = length + buffer.remaining();
            if (end > line.length) {
                line = Arrays.copyOf(line, end * 2);
            }
            buffer.get(line, length, buffer.remaining());
            int start = 0;
            for (int i = length; i < end && !ended.isDone(); i++) {
                if (line[i] == '\n') {
                    deliver(start, i - start);
                    start = i + 1;
                }
            }
            length = end - start;
            System.arraycopy(line, start, line, 0, length);
        }
    }

    private void deliver(int start, int size) {
        try {
            JsonNode event = Json.API_REPLIES.readTree(line, start, size);
            JsonNode object = event.path("object");
            switch (Json.text(event.path("type"))) {
                case "ADDED", "MODIFIED" -> watcher.put(object);
                case "DELETED" -> watcher.delete(object);
                case "BOOKMARK" -> watcher.progress(Ref.version(object));
                case "ERROR" ->
                    throw KubeApi.refusal(object.path("code").asInt(500), Json.text(object.path("message")));
                default -> {
                    return;
                }
            }
            version = Math.max(version, Ref.version(object));
        } catch (RuntimeException e) {
            ended.completeExceptionally(e);
        }
    }
}
