package io.gpuberth.kube.live;

import io.fabric8.kubernetes.client.Config;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A live cluster. */
public final class KubeCluster implements Cluster {
    private static final String METADATA_ONLY =
            "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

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
    public CompletableFuture<?> record(Event event) {
        return api.post(event.path(), event.json(Instant.now()));
    }

    @Override
    public void close() {
        threads.shutdownNow();
        api.close();
    }
}
