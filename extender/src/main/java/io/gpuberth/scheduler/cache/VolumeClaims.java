package io.gpuberth.scheduler.cache;

import io.gpuberth.input.Json;
import io.gpuberth.kube.PodFacts;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The cluster's PersistentVolumeClaims, as far as they bear on where and when a pod starts. Safe to read on any thread. */
public final class VolumeClaims {
    private static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

    /** @param selectedNode where the scheduler has asked for the volume to be made, or empty */
    record VolumeClaim(String volume, String selectedNode) {
        static VolumeClaim read(JsonNode claim) {
            return new VolumeClaim(
                    Json.text(claim.at("/spec/volumeName")),
                    Json.text(claim.at("/metadata/annotations").path(SELECTED_NODE)));
        }
    }

    private final Map<String, VolumeClaim> byKey = new ConcurrentHashMap<>();

    public boolean exists(String namespace, String claim) {
        return byKey.containsKey(namespace + "/" + claim);
    }

    /** The name of the claim's PersistentVolume; empty if it has none, or is not known. */
    public Optional<String> volumeOf(String namespace, String claim) {
        return Optional.ofNullable(byKey.get(namespace + "/" + claim))
                .map(VolumeClaim::volume)
                .filter(name -> !name.isEmpty());
    }

    /** Whether the scheduler would wait for a volume between choosing the pod's node and binding it. */
    public boolean delay(PodFacts pod) {
        return pod.volumeClaims().stream()
                .anyMatch(claim -> volumeOf(pod.namespace(), claim).isEmpty());
    }

    /** The node on which one of the pod's volumes is being made. */
    public Optional<String> provisioningNode(PodFacts pod) {
        return pod.volumeClaims().stream()
                .flatMap(name -> Stream.ofNullable(byKey.get(pod.namespace() + "/" + name)))
                .filter(claim ->
                        claim.volume().isEmpty() && !claim.selectedNode().isEmpty())
                .map(VolumeClaim::selectedNode)
                .findFirst();
    }

    void set(String key, @Nullable VolumeClaim claim) {
        byKey.compute(key, (unused, old) -> claim);
    }
}
