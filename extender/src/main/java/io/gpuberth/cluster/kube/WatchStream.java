package io.gpuberth.cluster.kube;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Source;
import io.gpuberth.cluster.Watcher;
import io.gpuberth.input.Json;
import java.io.IOException;
import java.time.Duration;
import okhttp3.Call;
import okhttp3.Response;
import okio.BufferedSource;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One watch request: a stream of events, a line each. */
final class WatchStream {
    /** The server ends each watch after this long, so a quiet cluster can be told from a dead connection. */
    private static final int WATCH_SECONDS = 10;

    private static final Duration PATIENCE = Duration.ofSeconds(WATCH_SECONDS + 5);

    private final Watcher watcher;
    private volatile @Nullable Call call;
    private volatile boolean ended;
    private long version;

    WatchStream(Watcher watcher, long version) {
        this.watcher = watcher;
        this.version = version;
    }

    /** Delivers events on this thread until the server ends the watch, or {@link #end} does. */
    void follow(KubeApi api, Source source) {
        String path = Pages.query(source) + "&watch=true&allowWatchBookmarks=true&timeoutSeconds=" + WATCH_SECONDS
                + "&resourceVersion=" + version;
        try (Response response = api.stream(path, PATIENCE, this::begun)) {
            watcher.progress(version);
            BufferedSource events = response.body().source();
            for (long end = events.indexOf((byte) '\n'); end >= 0 && !ended; end = events.indexOf((byte) '\n')) {
                deliver(Json.API_REPLIES.readTree(events.readByteArray(end + 1)));
            }
        } catch (IOException e) {
            if (!ended) {
                throw ApiException.of(e);
            }
        }
    }

    /** Safe on any thread. */
    void end() {
        ended = true;
        Call open = call;
        if (open != null) {
            open.cancel();
        }
    }

    /** The version to resume from. */
    long reached() {
        return version;
    }

    private void begun(Call made) {
        call = made;
        if (ended) {
            made.cancel();
        }
    }

    private void deliver(JsonNode event) {
        JsonNode object = event.path("object");
        switch (Json.text(event.path("type"))) {
            case "ADDED", "MODIFIED" -> watcher.put(object);
            case "DELETED" -> watcher.delete(object);
            case "BOOKMARK" -> watcher.progress(Ref.version(object));
            case "ERROR" -> throw KubeApi.refusal(object.path("code").asInt(500), Json.text(object.path("message")));
            default -> {
                return;
            }
        }
        version = Math.max(version, Ref.version(object));
    }
}
