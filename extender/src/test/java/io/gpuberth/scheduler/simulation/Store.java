package io.gpuberth.scheduler.simulation;

import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.testkit.PluginApi;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** The API server as everyone but the replicas sees it: at once, and without faults. */
final class Store implements PluginApi {
    final MemoryCluster cluster = new MemoryCluster(false);
    private final Map<String, JsonNode> pods = new TreeMap<>();
    private final Map<String, JsonNode> nodes = new TreeMap<>();
    private final List<BiConsumer<JsonNode, JsonNode>> observers = new ArrayList<>();
    private int created;

    Store() {
        index(WatchSource.PODS, pods, observers);
        index(WatchSource.NODES, nodes, List.of());
    }

    /** Told of each write to a pod: the pod before, which is a missing node for a new one, and after. */
    void observePods(BiConsumer<JsonNode, JsonNode> observer) {
        observers.add(observer);
    }

    /** A pod goes to the namespace "default" unless it names another. */
    JsonNode create(ObjectNode object) {
        ObjectNode metadata = object.withObjectProperty("metadata").put("uid", "u" + ++created);
        if (object.path("kind").asString().equals("Pod")) {
            metadata.put("namespace", metadata.path("namespace").asString("default"));
            ObjectNode status = object.withObjectProperty("status");
            status.put("phase", status.path("phase").asString("Pending"));
        }
        return cluster.put(object);
    }

    /** The pod or node as it is now; empty if it is gone, even if another has its name. */
    Optional<JsonNode> current(JsonNode object) {
        ObjectRef ref = ref(object);
        return Optional.ofNullable((ref.namespace().isEmpty() ? nodes : pods).get(ref.key()))
                .filter(now -> uid(now).equals(uid(object)));
    }

    void edit(JsonNode object, Consumer<ObjectNode> change) {
        current(object).ifPresent(now -> {
            ObjectNode changed = (ObjectNode) now.deepCopy();
            change.accept(changed);
            if (!changed.equals(now)) {
                cluster.put(changed);
            }
        });
    }

    void delete(JsonNode object) {
        current(object).ifPresent(now -> cluster.delete(ref(now)));
    }

    /** As a delete with a grace period of 0: the pod goes at once, unless a finalizer holds it. */
    void forceDelete(JsonNode pod) {
        if (current(pod).filter(Store::hasFinalizers).isPresent()) {
            edit(
                    pod,
                    it -> it.withObjectProperty("metadata")
                            .put("deletionTimestamp", "2030-01-01T00:00:00Z")
                            .put("deletionGracePeriodSeconds", 0));
        } else {
            delete(pod);
        }
    }

    List<JsonNode> pods() {
        return List.copyOf(pods.values());
    }

    List<JsonNode> nodes() {
        return List.copyOf(nodes.values());
    }

    @Override
    public Optional<JsonNode> node(String name) {
        return Optional.ofNullable(nodes.get(name));
    }

    @Override
    public Optional<JsonNode> pod(String namespace, String name) {
        return Optional.ofNullable(pods.get(namespace + "/" + name));
    }

    @Override
    public List<JsonNode> pendingPods(String node) {
        return pods.values().stream()
                .filter(pod -> nodeOf(pod).equals(node) && phase(pod).equals("Pending"))
                .toList();
    }

    @Override
    public void annotatePod(String namespace, String name, Map<String, String> annotations) {
        pod(namespace, name).ifPresent(pod -> edit(pod, it -> annotations.forEach(annotations(it)::put)));
    }

    @Override
    public void removeNodeAnnotation(String node, String key) {
        node(node).ifPresent(found -> edit(found, it -> annotations(it).remove(key)));
    }

    static ObjectNode annotations(ObjectNode object) {
        return object.withObjectProperty("metadata").withObjectProperty("annotations");
    }

    // Manifests reads these too, by JSON pointers, which would be much of a run's time.

    static String annotation(JsonNode object, String key) {
        return object.path("metadata").path("annotations").path(key).asString("");
    }

    static String uid(JsonNode object) {
        return object.path("metadata").path("uid").asString("");
    }

    static String nodeOf(JsonNode pod) {
        return pod.path("spec").path("nodeName").asString("");
    }

    static String phase(JsonNode pod) {
        return pod.path("status").path("phase").asString("");
    }

    static boolean hasFinalizers(JsonNode pod) {
        return !pod.path("metadata").path("finalizers").isEmpty();
    }

    static boolean isFinished(JsonNode pod) {
        return phase(pod).equals("Succeeded") || phase(pod).equals("Failed");
    }

    static ObjectRef ref(JsonNode object) {
        return ObjectRef.of(object.path("kind").asString(), object);
    }

    private void index(WatchSource source, Map<String, JsonNode> byKey, List<BiConsumer<JsonNode, JsonNode>> told) {
        cluster.watch(source, new Watcher() {
            @Override
            public void put(JsonNode object) {
                JsonNode before = byKey.put(ref(object).key(), object);
                told.forEach(observer -> observer.accept(before == null ? MissingNode.getInstance() : before, object));
            }

            @Override
            public void delete(JsonNode object) {
                byKey.remove(ref(object).key());
            }

            @Override
            public void listing() {}

            @Override
            public void listed(long version) {}

            @Override
            public void progress(long version) {}
        });
    }
}
