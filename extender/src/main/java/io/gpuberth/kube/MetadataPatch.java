package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/**
 * A change to an object's annotations and labels, and to Berth's finalizer on a pod.
 *
 * @param uid the object must have it
 * @param version the object must be at it; 0 for any
 * @param removed annotations to take off
 */
public record MetadataPatch(
        ObjectRef target,
        String uid,
        long version,
        Map<String, String> annotations,
        Set<String> removed,
        Map<String, String> labels,
        FinalizerChange finalizer) {

    public enum FinalizerChange {
        NONE,
        ADD,
        REMOVE
    }

    public static MetadataPatch of(ObjectRef target, String uid) {
        return new MetadataPatch(target, uid, 0, Map.of(), Set.of(), Map.of(), FinalizerChange.NONE);
    }

    public MetadataPatch at(long guard) {
        return new MetadataPatch(target, uid, guard, annotations, removed, labels, finalizer);
    }

    public MetadataPatch annotate(Map<String, String> values) {
        return new MetadataPatch(target, uid, version, values, removed, labels, finalizer);
    }

    public MetadataPatch remove(Set<String> keys) {
        return new MetadataPatch(target, uid, version, annotations, keys, labels, finalizer);
    }

    public MetadataPatch label(Map<String, String> values) {
        return new MetadataPatch(target, uid, version, annotations, removed, values, finalizer);
    }

    public MetadataPatch withFinalizer() {
        return new MetadataPatch(target, uid, version, annotations, removed, labels, FinalizerChange.ADD);
    }

    public MetadataPatch withoutFinalizer() {
        return new MetadataPatch(target, uid, version, annotations, removed, labels, FinalizerChange.REMOVE);
    }

    /** A plain merge patch would replace the whole list of finalizers, others' included. */
    public boolean isStrategic() {
        return finalizer != FinalizerChange.NONE;
    }

    public boolean isEmpty() {
        return annotations.isEmpty() && removed.isEmpty() && labels.isEmpty() && finalizer == FinalizerChange.NONE;
    }

    /** The {@code metadata} of a merge patch, or of a Binding. */
    public ObjectNode metadata() {
        ObjectNode metadata = Json.object().put("uid", uid);
        if (version > 0) {
            metadata.put("resourceVersion", Long.toString(version));
        }
        annotations.forEach(
                (key, value) -> metadata.withObjectProperty("annotations").put(key, value));
        removed.forEach(key -> metadata.withObjectProperty("annotations").putNull(key));
        labels.forEach((key, value) -> metadata.withObjectProperty("labels").put(key, value));
        if (isStrategic()) {
            metadata.putArray(finalizer == FinalizerChange.ADD ? "finalizers" : "$deleteFromPrimitiveList/finalizers")
                    .add(PodFacts.FINALIZER);
        }
        return metadata;
    }
}
