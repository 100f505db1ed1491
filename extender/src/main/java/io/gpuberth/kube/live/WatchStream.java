package io.gpuberth.kube.live;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import java.io.InputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MappingIterator;
import tools.jackson.databind.ObjectReader;

/**
 * One watch request: a stream of events. A 200 alone proves nothing, since a proxy can send one. The signs of life are
 * a newer version, and an orderly end after the watch has lasted.
 */
final class WatchStream {
    /** client-go takes a watch that ends sooner for a failure. */
    private static final Duration MIN_DURATION = Duration.ofSeconds(1);

    /** A connection that stays silent this long after the watch should have ended is dead. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    private static final ObjectReader EVENTS = Json.API_REPLIES.readerFor(JsonNode.class);

    private final Watcher watcher;
    private @Nullable Runnable abort;
    private volatile boolean ended;
    private long version;

    WatchStream(Watcher watcher, long version) {
        this.watcher = watcher;
        this.version = version;
    }

    /**
     * Delivers events on this thread until the server ends the watch after {@code timeout}, or {@link #end} does.
     * Returns whether it was the server.
     */
    boolean follow(KubeApi api, WatchSource source, Duration timeout) {
        String path = source.query() + "&watch=true&allowWatchBookmarks=true&timeoutSeconds=" + timeout.toSeconds()
                + "&resourceVersion=" + version;
        try {
            Duration lasted = api.stream(path, timeout.plus(GRACE), this::setAbort, this::read);
            if (lasted.compareTo(MIN_DURATION) < 0) {
                throw new ApiException(ApiException.NO_REPLY, "the watch ended at once");
            }
        } catch (ApiException e) {
            if (ended) {
                return false;
            }
            throw e;
        }
        watcher.progress(version);
        return true;
    }

    /** Safe on any thread. */
    synchronized void end() {
        ended = true;
        if (abort != null) {
            abort.run();
        }
    }

    /** The version to resume from. */
    long lastVersion() {
        return version;
    }

    private synchronized void setAbort(Runnable action) {
        abort = action;
        if (ended) {
            end();
        }
    }

    /** Returns how long the watch was open. */
    private Duration read(InputStream body) {
        long opened = System.nanoTime();
        // Not closed, since closing the body would wait for the rest of the watch.
        MappingIterator<JsonNode> events = EVENTS.readValues(body);
        while (events.hasNextValue()) {
            deliver(events.nextValue());
        }
        return Duration.ofNanos(System.nanoTime() - opened);
    }

    private void deliver(JsonNode event) {
        JsonNode object = event.path("object");
        switch (Json.text(event.path("type"))) {
            case "ADDED", "MODIFIED" -> watcher.put(object);
            case "DELETED" -> watcher.delete(object);
            case "BOOKMARK" -> {
                if (ObjectRef.version(object) > version) {
                    watcher.progress(ObjectRef.version(object));
                }
            }
            case "ERROR" ->
                throw KubeApi.refusal(
                        object.path("code").asInt(500),
                        Json.text(object.path("message")),
                        Json.text(object.at("/details/retryAfterSeconds")));
            default -> {
                return;
            }
        }
        version = Math.max(version, ObjectRef.version(object));
    }
}
