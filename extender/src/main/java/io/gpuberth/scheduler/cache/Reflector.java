package io.gpuberth.scheduler.cache;

import io.gpuberth.input.BadInput;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Follows one source: reduces each object on the watch's thread, and applies it on the loop.
 *
 * <pre>
 *   LISTING --listed--> WATCHING     an event at or below the version reached is late or repeated: dropped
 *      ^-----listing-------'         what a new list does not mention is removed when it ends
 * </pre>
 */
final class Reflector<T> implements Watcher {
    private static final Logger LOG = LoggerFactory.getLogger(Reflector.class);

    /** Takes an object's new state by key; null when it is gone. */
    interface Sink<T> {
        void accept(String key, @Nullable T value);
    }

    private final WatchSource source;
    private final EventLoop loop;
    private final Function<JsonNode, T> reader;
    private final Sink<T> sink;
    private final Runnable applied;
    private Map<String, Long> versions = new HashMap<>();
    private Map<String, Long> unconfirmed = new HashMap<>();
    private @Nullable Set<String> deletedDuringAudit;
    private boolean listing = true;
    private long reached;
    private volatile boolean synced;
    private volatile long lastContact;

    Reflector(WatchSource source, EventLoop loop, Function<JsonNode, T> reader, Sink<T> sink, Runnable applied) {
        this.source = source;
        this.loop = loop;
        this.reader = reader;
        this.sink = sink;
        this.applied = applied;
        this.lastContact = loop.nanos();
    }

    @Override
    public void listing() {
        loop.execute(() -> {
            listing = true;
            deletedDuringAudit = null;
            unconfirmed.putAll(versions);
            versions = new HashMap<>();
        });
    }

    @Override
    public void listed(long version) {
        loop.execute(() -> {
            unconfirmed.keySet().forEach(key -> sink.accept(key, null));
            unconfirmed = new HashMap<>();
            listing = false;
            reached = version;
            lastContact = loop.nanos();
            applied.run();
            synced = true;
        });
    }

    @Override
    public void put(JsonNode object) {
        ObjectRef ref = ObjectRef.of(source.kind(), object);
        if (kept(ref.key())) {
            T value = read(object);
            long version = ObjectRef.version(object);
            loop.execute(() -> apply(ref.key(), version, value, false));
        }
    }

    @Override
    public void delete(JsonNode object) {
        String key = ObjectRef.of(source.kind(), object).key();
        long version = ObjectRef.version(object);
        loop.execute(() -> apply(key, version, null, true));
    }

    @Override
    public void progress(long version) {
        loop.execute(() -> {
            reached = Math.max(reached, version);
            lastContact = loop.nanos();
        });
    }

    boolean synced() {
        return synced;
    }

    Duration age() {
        return loop.since(lastContact);
    }

    boolean isListing() {
        return listing;
    }

    long reached() {
        return reached;
    }

    void beginAudit() {
        deletedDuringAudit = new HashSet<>();
    }

    /** How many objects differ from a list made since {@link #beginAudit}. A new list in between voids the audit. */
    int endAudit(Cluster.Versions fresh) {
        Set<String> deleted = deletedDuringAudit;
        deletedDuringAudit = null;
        if (deleted == null || listing) {
            return 0;
        }
        long missed = fresh.byKey().entrySet().stream()
                .filter(each -> kept(each.getKey()) && !deleted.contains(each.getKey()))
                .filter(each -> versions.getOrDefault(each.getKey(), 0L) < each.getValue())
                .count();
        long lingering = versions.entrySet().stream()
                .filter(each -> each.getValue() <= fresh.at() && !fresh.byKey().containsKey(each.getKey()))
                .count();
        return (int) (missed + lingering);
    }

    private void apply(String key, long version, @Nullable T value, boolean deleted) {
        if (listing) {
            versions.put(key, version);
            if (!Objects.equals(unconfirmed.remove(key), version)) {
                sink.accept(key, value);
            }
        } else if (version > reached) {
            reached = version;
            lastContact = loop.nanos();
            if (!deleted) {
                versions.put(key, version);
            } else if (versions.remove(key) == null) {
                return;
            } else if (deletedDuringAudit != null) {
                deletedDuringAudit.add(key);
            }
            sink.accept(key, value);
            applied.run();
        }
    }

    private @Nullable T read(JsonNode object) {
        try {
            return reader.apply(object);
        } catch (BadInput e) {
            LOG.warn("Ignoring {}", e.getMessage());
            return null;
        }
    }

    private boolean kept(String key) {
        return key.startsWith(source.namePrefix(), key.indexOf('/') + 1);
    }
}
