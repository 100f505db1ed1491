package io.gpuberth.kube;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** The ConfigMaps and other objects that vendors asked to watch, as they stand. Immutable. */
public record WatchedObjects(Map<ObjectRef, JsonNode> byRef) {
    public static final WatchedObjects NONE = new WatchedObjects(Map.of());

    public Optional<JsonNode> get(String kind, String namespace, String name) {
        return Optional.ofNullable(byRef.get(new ObjectRef(kind, namespace, name)));
    }

    /** Sorted by namespace and name. */
    public List<JsonNode> all(String kind) {
        return byRef.entrySet().stream()
                .filter(entry -> entry.getKey().kind().equals(kind))
                .sorted(Comparator.comparing(entry -> entry.getKey().key()))
                .map(Map.Entry::getValue)
                .toList();
    }
}
