package io.gpuberth.cluster.kube;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Source;
import io.gpuberth.cluster.Watcher;
import io.gpuberth.input.Json;
import java.io.InputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MappingIterator;
import tools.jackson.databind.ObjectReader;

/** One watch request: a stream of events. */
final class WatchStream {
    /** The server ends each watch after this long, so a quiet cluster can be told from a dead connection. */
    private static final int WATCH_SECONDS = 10;

    private static final Duration PATIENCE = Duration.ofSeconds(WATCH_SECONDS + 5);

    private static final ObjectReader EVENTS = Json.API_REPLIES.readerFor(JsonNode.class);

    private final Watcher watcher;
    private @Nullable Runnable abort;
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
        try {
            api.stream(path, PATIENCE, this::setAbort, this::read);
        } catch (ApiException e) {
            if (!ended) {
                throw e;
            }
        }
    }

    /** Safe on any thread. */
    synchronized void end() {
        ended = true;
        if (abort != null) {
            abort.run();
        }
    }

    /** The version to resume from. */
    long reached() {
        return version;
    }

    private synchronized void setAbort(@Nullable Runnable means) {
        abort = means;
        if (ended) {
            end();
        }
    }

    private long read(InputStream body) {
        watcher.progress(version);
        // Not closed, since closing the body would wait for the rest of the watch.
        MappingIterator<JsonNode> events = EVENTS.readValues(body);
        while (events.hasNextValue()) {
            deliver(events.nextValue());
        }
        return version;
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
