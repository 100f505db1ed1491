package io.gpuberth.kube.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Stores objects with the API server's rules for versions, guards and Bindings. It runs no controller. */
public final class MemoryCluster implements Cluster, ClusterReader {
    private record Subscription(WatchSource source, Watcher watcher) {}

    private final Map<ObjectRef, ObjectNode> objects = new LinkedHashMap<>();
    private final List<Subscription> subscriptions = new ArrayList<>();
    private final Set<Event> events = new LinkedHashSet<>();
    private final boolean instantKubelet;
    private long version;

    /** With {@code instantKubelet}, a pod runs as soon as it has a node. */
    public MemoryCluster(boolean instantKubelet) {
        this.instantKubelet = instantKubelet;
    }

    /** The objects of a cluster file, whose pods run as soon as they have a node. */
    public static MemoryCluster of(List<JsonNode> objects) {
        MemoryCluster cluster = new MemoryCluster(true);
        objects.forEach(cluster::put);
        return cluster;
    }

    /** Creates or replaces an object, which has a {@code kind}. Returns it as stored, never to be changed. */
    public synchronized JsonNode put(JsonNode object) {
        ObjectNode stored = (ObjectNode) object.deepCopy();
        ObjectRef ref = ObjectRef.of(Json.text(stored.path("kind")), stored);
        ObjectNode metadata = stored.withObjectProperty("metadata").put("resourceVersion", Long.toString(++version));
        if (Json.text(metadata.path("uid")).isEmpty()) {
            metadata.put(
                    "uid",
                    UUID.nameUUIDFromBytes((ref.toString() + version).getBytes(UTF_8))
                            .toString());
        }
        boolean bound = ref.kind().equals("Pod")
                && !Json.text(stored.path("spec").path("nodeName")).isEmpty();
        if (instantKubelet
                && bound
                && Set.of("", "Pending")
                        .contains(Json.text(stored.path("status").path("phase")))) {
            stored.putObject("status").put("phase", "Running");
        }
        objects.put(ref, stored);
        notifyWatchers(ref, watcher -> watcher.put(stored));
        return stored;
    }

    public synchronized void delete(ObjectRef ref) {
        ObjectNode last = objects.remove(ref);
        if (last != null) {
            ObjectNode gone = last.deepCopy();
            gone.withObjectProperty("metadata").put("resourceVersion", Long.toString(++version));
            notifyWatchers(ref, watcher -> watcher.delete(gone));
        }
    }

    /** In the order of their creation. */
    public synchronized List<JsonNode> list(WatchSource source) {
        return objects.entrySet().stream()
                .filter(each -> isOf(source, each.getKey()))
                .<JsonNode>map(Map.Entry::getValue)
                .toList();
    }

    @Override
    public synchronized long list(WatchSource source, Consumer<JsonNode> action) {
        list(source).forEach(action);
        return version;
    }

    @Override
    public synchronized Optional<JsonNode> find(ObjectRef object) {
        return Optional.ofNullable(objects.get(object));
    }

    public synchronized List<Event> events() {
        return List.copyOf(events);
    }

    @Override
    public synchronized Runnable watch(WatchSource source, Watcher watcher) {
        subscriptions.add(new Subscription(source, watcher));
        sendList(source, watcher);
        return () -> sendList(source, watcher);
    }

    /** Tells every watcher that it is up to date, as the API server's bookmarks do. */
    public synchronized void heartbeat() {
        subscriptions.forEach(each -> each.watcher().progress(version));
    }

    @Override
    public synchronized CompletableFuture<Versions> versions(WatchSource source) {
        Map<String, Long> byKey = new HashMap<>();
        list(source)
                .forEach(object -> byKey.put(ObjectRef.of(source.kind(), object).key(), ObjectRef.version(object)));
        return CompletableFuture.completedFuture(new Versions(version, byKey));
    }

    @Override
    public CompletableFuture<JsonNode> get(ObjectRef object) {
        return answer(() -> existing(object));
    }

    @Override
    public CompletableFuture<JsonNode> patch(MetadataPatch patch) {
        return answer(() -> {
            ObjectNode patched = patched(patch);
            if (patched.equals(existing(patch.target()))) {
                return patched;
            }
            JsonNode metadata = patched.path("metadata");
            if (metadata.path("deletionGracePeriodSeconds").asInt(-1) == 0
                    && metadata.path("finalizers").isEmpty()) {
                delete(patch.target());
                return patched;
            }
            return put(patched);
        });
    }

    @Override
    public CompletableFuture<JsonNode> patchStatus(ObjectRef object, JsonNode mergePatch) {
        return answer(() -> {
            ObjectNode before = existing(object);
            ObjectNode after = before.deepCopy();
            merge(after, mergePatch);
            if (ObjectRef.version(after) != ObjectRef.version(before)
                    || !after.at("/metadata/uid").equals(before.at("/metadata/uid"))) {
                throw new ApiException(409, object + " has been changed or replaced");
            }
            return after.equals(before) ? before : put(after);
        });
    }

    @Override
    public CompletableFuture<JsonNode> create(ObjectRef object, JsonNode manifest) {
        return answer(() -> {
            if (objects.containsKey(object)) {
                throw new ApiException(409, object + " already exists");
            }
            ObjectNode created = ((ObjectNode) manifest.deepCopy()).put("kind", object.kind());
            created.withObjectProperty("metadata").put("namespace", object.namespace());
            return put(created);
        });
    }

    @Override
    public CompletableFuture<?> delete(ObjectRef object, String uid) {
        return answer(() -> {
            JsonNode last = patched(MetadataPatch.of(object, uid));
            delete(object);
            return last;
        });
    }

    /** No controller keeps the budgets here, so they refuse nothing. */
    @Override
    public CompletableFuture<Boolean> evict(ObjectRef pod, String uid, boolean dryRun) {
        return dryRun
                ? CompletableFuture.completedFuture(true)
                : delete(pod, uid).handle((deleted, goneAlready) -> true);
    }

    @Override
    public CompletableFuture<?> bind(MetadataPatch pod, String node) {
        return answer(() -> {
            ObjectNode patched = patched(pod);
            if (!Json.text(patched.path("spec").path("nodeName")).isEmpty()
                    || patched.path("metadata").hasNonNull("deletionTimestamp")) {
                throw new ApiException(409, pod.target() + " is already bound, or being deleted");
            }
            patched.withObjectProperty("spec").put("nodeName", node);
            return put(patched);
        });
    }

    @Override
    public synchronized CompletableFuture<?> record(Event event) {
        return CompletableFuture.completedFuture(events.add(event));
    }

    @Override
    public synchronized void close() {
        subscriptions.clear();
    }

    private synchronized void sendList(WatchSource source, Watcher watcher) {
        watcher.listing();
        list(source).forEach(watcher::put);
        watcher.listed(version);
    }

    private ObjectNode patched(MetadataPatch patch) {
        ObjectNode object = existing(patch.target()).deepCopy();
        ObjectNode metadata = object.withObjectProperty("metadata");
        if (!Json.text(metadata.path("uid")).equals(patch.uid())
                || (patch.version() != 0 && patch.version() != ObjectRef.version(object))) {
            throw new ApiException(409, patch.target() + " has been changed or replaced");
        }
        patch.annotations()
                .forEach((key, value) ->
                        metadata.withObjectProperty("annotations").put(key, value));
        patch.labels()
                .forEach((key, value) -> metadata.withObjectProperty("labels").put(key, value));
        if (metadata.path("annotations") instanceof ObjectNode annotations) {
            annotations.remove(patch.removed());
        }
        changeFinalizer(metadata, patch.finalizer());
        return object;
    }

    private static void merge(ObjectNode target, JsonNode patch) {
        patch.forEachEntry((key, value) -> {
            if (value.isNull()) {
                target.remove(key);
            } else if (value.isObject()) {
                merge(target.withObjectProperty(key), value);
            } else {
                target.set(key, value);
            }
        });
    }

    private static void changeFinalizer(ObjectNode metadata, MetadataPatch.FinalizerChange change) {
        JsonNode finalizer = metadata.stringNode(PodFacts.FINALIZER);
        boolean present = metadata.path("finalizers").valueStream().anyMatch(finalizer::equals);
        if (change == MetadataPatch.FinalizerChange.ADD && !present) {
            if (metadata.hasNonNull("deletionTimestamp")) {
                throw new ApiException(422, "no new finalizers can be added if the object is being deleted");
            }
            metadata.withArrayProperty("finalizers").add(finalizer);
        } else if (change == MetadataPatch.FinalizerChange.REMOVE && present) {
            metadata.withArrayProperty("finalizers").removeIf(finalizer::equals);
        }
    }

    private ObjectNode existing(ObjectRef ref) {
        ObjectNode object = objects.get(ref);
        if (object == null) {
            throw new ApiException(404, ref + " not found");
        }
        return object;
    }

    private synchronized CompletableFuture<JsonNode> answer(Supplier<JsonNode> request) {
        try {
            return CompletableFuture.completedFuture(request.get());
        } catch (ApiException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private void notifyWatchers(ObjectRef ref, Consumer<Watcher> event) {
        subscriptions.stream().filter(each -> isOf(each.source(), ref)).forEach(each -> event.accept(each.watcher()));
    }

    private static boolean isOf(WatchSource source, ObjectRef ref) {
        return source.kind().equals(ref.kind())
                && (source.namespace().isEmpty() || source.namespace().equals(ref.namespace()));
    }
}
