package io.gpuberth.kube.live;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import io.micrometer.core.instrument.util.NamedThreadFactory;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import tools.jackson.databind.JsonNode;

/** A live cluster. */
public final class KubeCluster implements Cluster {
    private static final String METADATA_ONLY =
            "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

    private final KubeApi api;
    private final ExecutorService threads = Executors.newCachedThreadPool(new NamedThreadFactory("berth-watch"));

    private record BindingBody(String apiVersion, String kind, JsonNode metadata, Map<String, String> target) {}

    public KubeCluster(Credentials credentials) {
        this.api = new KubeApi(credentials);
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
                        long at = PagedList.forEach(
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
        String type = patch.isStrategic() ? KubeApi.STRATEGIC_PATCH : KubeApi.MERGE_PATCH;
        return api.patch(patch.target().path(), type, Map.of("metadata", patch.metadata()));
    }

    @Override
    public CompletableFuture<?> bind(MetadataPatch pod, String node) {
        JsonNode metadata = pod.metadata().put("name", pod.target().name());
        return api.post(
                pod.target().path() + "/binding",
                new BindingBody("v1", "Binding", metadata, Map.of("kind", "Node", "name", node)));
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
