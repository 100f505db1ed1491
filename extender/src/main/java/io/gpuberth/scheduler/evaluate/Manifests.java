package io.gpuberth.scheduler.evaluate;

import io.gpuberth.kube.Controller;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.cache.VolumeClaims;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * The objects that a plan of moves needs whole, and the cache does not keep. They are read before planning starts.
 * Whatever is missing can keep a pod in place.
 */
@FunctionalInterface
public interface Manifests {
    /** The kinds of controller that are known to replace an evicted pod. */
    Set<String> CONTROLLER_KINDS = Set.of("ReplicaSet", "StatefulSet", "ReplicationController", "Job");

    /** A pod that may move, waits or repels others; or one of the objects that {@link #neededFor} names. */
    Optional<JsonNode> find(ObjectRef object);

    /** The pod's controller and its PersistentVolumes. */
    static List<ObjectRef> neededFor(PodFacts pod, VolumeClaims claims) {
        List<ObjectRef> needed = new ArrayList<>();
        Controller controller = pod.controller();
        if (controller != null && CONTROLLER_KINDS.contains(controller.kind())) {
            needed.add(new ObjectRef(controller.kind(), pod.namespace(), controller.name()));
        }
        for (String claim : pod.volumeClaims()) {
            claims.volumeOf(pod.namespace(), claim)
                    .ifPresent(volume -> needed.add(new ObjectRef("PersistentVolume", "", volume)));
        }
        return needed;
    }
}
