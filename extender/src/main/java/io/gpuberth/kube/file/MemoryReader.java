package io.gpuberth.kube.file;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads the objects of a cluster file as {@code serve --cluster-file} would hold them. */
public final class MemoryReader implements ClusterReader {
    private final MemoryCluster cluster = new MemoryCluster(true);

    public MemoryReader(List<JsonNode> objects) {
        objects.forEach(cluster::put);
    }

    @Override
    public long list(WatchSource source, Consumer<JsonNode> action) {
        cluster.list(source).forEach(action);
        return cluster.versions(source).join().at();
    }

    @Override
    public List<JsonNode> configMaps(String namespace, String label, String value) {
        return cluster.list(WatchSource.configMaps(namespace, "", false)).stream()
                .filter(each ->
                        Json.text(each.at("/metadata/labels").path(label)).equals(value))
                .toList();
    }

    @Override
    public Optional<JsonNode> find(ObjectRef object) {
        return cluster.get(object)
                .handle((found, absent) -> Optional.ofNullable(found))
                .join();
    }

    @Override
    public boolean allows(@Nullable ObjectRef serviceAccount, Right right) {
        return true;
    }

    @Override
    public boolean isLive() {
        return false;
    }

    @Override
    public String namespace() {
        return "default";
    }

    @Override
    public void close() {
        cluster.close();
    }
}
