package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.Config;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A live cluster. */
public final class KubeCluster implements Cluster {
    private static final String METADATA_ONLY =
            "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
    private static final int MAX_EVENT_CHARS = 1_000;

    private final KubeApi api;
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "berth-watch");
        thread.setDaemon(true);
        return thread;
    });

    public KubeCluster(Config config) {
        this.api = new KubeApi(config);
    }

    @Override
    public Runnable watch(WatchSource source, Watcher watcher) {
        ListWatch watch = new ListWatch(api, source, watcher);
        threads.execute(watch);
        return watch::listAgain;
    }

    @Override
    public CompletableFuture<Versions> versions(WatchSource source) {
        return CompletableFuture.supplyAsync(
                () -> {
                    Map<String, Long> byKey = new HashMap<>();
                    try {
                        long at = Pages.each(
                                api,
                                source,
                                METADATA_ONLY,
                                object -> byKey.put(
                                        ObjectRef.of(source.kind(), object).key(), ObjectRef.version(object)));
                        return new Versions(at, byKey);
                    } catch (InterruptedException closed) {
                        Thread.currentThread().interrupt();
                        throw ApiException.of(closed);
                    }
                },
                threads);
    }

    @Override
    public CompletableFuture<JsonNode> get(ObjectRef object) {
        return api.get(object.path());
    }

    @Override
    public CompletableFuture<JsonNode> patch(MetadataPatch patch) {
        JsonNode body = Json.object().set("metadata", patch.metadata());
        String path = patch.target().path();
        return patch.isStrategic() ? api.strategicPatch(path, body) : api.patch(path, body);
    }

    @Override
    public CompletableFuture<?> bind(MetadataPatch pod, String node) {
        ObjectNode binding = Json.object().put("apiVersion", "v1").put("kind", "Binding");
        binding.set("metadata", pod.metadata().put("name", pod.target().name()));
        binding.putObject("target").put("kind", "Node").put("name", node);
        return api.post(pod.target().path() + "/binding", binding);
    }

    @Override
    public CompletableFuture<?> warn(Warning warning) {
        ObjectRef object = warning.object();
        String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        ObjectNode event = Json.object()
                .put("type", "Warning")
                .put("reason", warning.reason())
                .put("message", Text.line(warning.message(), MAX_EVENT_CHARS))
                .put("firstTimestamp", now)
                .put("lastTimestamp", now)
                .put("count", 1);
        event.putObject("metadata")
                .put(
                        "name",
                        "berth." + UUID.nameUUIDFromBytes(warning.toString().getBytes(UTF_8)));
        event.putObject("source").put("component", "berth");
        event.putObject("involvedObject")
                .put("apiVersion", "v1")
                .put("kind", object.kind())
                .put("namespace", object.namespace())
                .put("name", object.name())
                .put("uid", warning.uid());
        String namespace = object.namespace().isEmpty() ? "default" : object.namespace();
        return api.post("/api/v1/namespaces/" + namespace + "/events", event);
    }

    @Override
    public void close() {
        threads.shutdownNow();
        api.close();
    }
}
