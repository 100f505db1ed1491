package io.gpuberth.scheduler.evaluate;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.cache.VolumeClaims;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Finds the rules of a pod that only the scheduler can judge, so that no plan can promise it a place. */
record UnjudgedRules(Manifests manifests, VolumeClaims claims) {
    private static final Set<String> PORTABLE_VOLUMES = Set.of(
            "name",
            "configMap",
            "secret",
            "projected",
            "downwardAPI",
            "emptyDir",
            "image",
            "nfs",
            "persistentVolumeClaim");
    private static final List<String> GROUP_KEYS = List.of(
            "gpuberth.io/group-size",
            "kueue.x-k8s.io/pod-group-name",
            "kueue.x-k8s.io/pod-group-total-count",
            "jobset.sigs.k8s.io/jobset-uid",
            "leaderworkerset.sigs.k8s.io/group-key");

    /** The first of them, or null. */
    @Nullable
    StayReason of(PodFacts pod, JsonNode spec) {
        if (!pod.gang().isEmpty()
                || GROUP_KEYS.stream()
                        .anyMatch(key -> pod.annotations().containsKey(key)
                                || pod.labels().containsKey(key))) {
            return StayReason.GROUP;
        }
        if (pod.spec().repels()
                || !spec.at("/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution")
                        .isEmpty()) {
            return StayReason.POD_AFFINITY;
        }
        if (spec.path("topologySpreadConstraints")
                .valueStream()
                .anyMatch(each -> !Json.text(each.path("whenUnsatisfiable")).equals("ScheduleAnyway"))) {
            return StayReason.TOPOLOGY_SPREAD;
        }
        if (hasHostPort(spec)) {
            return StayReason.HOST_PORT;
        }
        if (pod.servedByDra() || !spec.path("resourceClaims").isEmpty()) {
            return StayReason.RESOURCE_CLAIM;
        }
        boolean portable =
                spec.path("volumes").valueStream().allMatch(each -> PORTABLE_VOLUMES.containsAll(each.propertyNames()))
                        && pod.volumeClaims().stream()
                                .allMatch(claim -> claims.volumeOf(pod.namespace(), claim)
                                        .flatMap(
                                                volume -> manifests.find(new ObjectRef("PersistentVolume", "", volume)))
                                        .filter(UnjudgedRules::servesEveryNode)
                                        .isPresent());
        return portable ? null : StayReason.VOLUME;
    }

    /** On the node's network, every port of a container is a host port. */
    private static boolean hasHostPort(JsonNode spec) {
        boolean hostNetwork = spec.path("hostNetwork").asBoolean(false);
        return Stream.of("initContainers", "containers")
                .flatMap(list -> spec.path(list).valueStream())
                .flatMap(container -> container.path("ports").valueStream())
                .anyMatch(port -> hostNetwork || port.path("hostPort").asInt(0) > 0);
    }

    private static boolean servesEveryNode(JsonNode volume) {
        JsonNode spec = volume.path("spec");
        return Stream.of("nodeAffinity", "hostPath", "local").noneMatch(spec::hasNonNull)
                && volume.at("/metadata/labels").propertyNames().stream()
                        .noneMatch(
                                label -> label.endsWith("kubernetes.io/zone") || label.endsWith("kubernetes.io/region"))
                && spec.path("accessModes")
                        .valueStream()
                        .anyMatch(mode -> Json.text(mode).endsWith("Many"));
    }
}
