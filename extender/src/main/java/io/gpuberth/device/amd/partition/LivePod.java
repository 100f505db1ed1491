package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.Json;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.amd.AmdDaemons;
import io.gpuberth.model.amd.DcmPod;
import io.gpuberth.model.amd.Tenant;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What a repartition needs of a pod that was just listed. The cache keeps no owners, images or tolerations.
 *
 * @param tenant the part that it plays on its node
 * @param waitingSince when the scheduler first found no node for it, or else when it was created
 * @param dcm null unless it is a pod of DCM
 */
record LivePod(
        PodFacts facts,
        Tenant tenant,
        NodeMatcher matcher,
        Instant created,
        Instant waitingSince,
        @Nullable DcmPod dcm) {
    static LivePod read(JsonNode pod, FactsReader reader) {
        PodFacts facts = reader.podAsStored(pod);
        NodeMatcher matcher = new NodeMatcher(pod.path("spec"));
        Tenant tenant = new Tenant(
                facts.namespace(),
                facts.name(),
                facts.uid(),
                kind(pod, facts),
                usesGpu(pod, facts),
                matcher.toleratesForever(AmdKeys.DCM_TAINT),
                facts.deleting(),
                Json.text(pod.at("/status/phase")).equals("Running"));
        Instant created = time(pod.at("/metadata/creationTimestamp")).orElse(Instant.EPOCH);
        Instant waitingSince = pod.at("/status/conditions")
                .valueStream()
                .filter(condition -> Json.text(condition.path("type")).equals("PodScheduled"))
                .flatMap(condition -> time(condition.path("lastTransitionTime")).stream())
                .findFirst()
                .orElse(created);
        return new LivePod(facts, tenant, matcher, created, waitingSince, dcm(pod, tenant));
    }

    private static @Nullable DcmPod dcm(JsonNode pod, Tenant tenant) {
        List<String> images = pod.at("/spec/containers")
                .valueStream()
                .map(each -> Json.text(each.path("image")))
                .toList();
        if (tenant.kind() != Tenant.Kind.MANAGER && !AmdDaemons.isManager(tenant.key(), images)) {
            return null;
        }
        String image = images.stream()
                .filter(each -> images.size() == 1 || each.contains("config-manager"))
                .findFirst()
                .orElse("");
        // A pod whose container keeps crashing is still in the phase Running.
        boolean unready = pod.at("/status/conditions")
                        .valueStream()
                        .anyMatch(condition -> Json.text(condition.path("type")).equals("Ready")
                                && Json.text(condition.path("status")).equals("False"))
                || pod.at("/status/containerStatuses")
                        .valueStream()
                        .anyMatch(status -> status.path("state").has("waiting"));
        return new DcmPod(
                tenant.key(),
                image,
                tenant.running() && !tenant.leaving() && !unready,
                tenant.fate() == Tenant.Fate.STAYS);
    }

    private static Tenant.Kind kind(JsonNode pod, PodFacts facts) {
        if (!facts.bound()) {
            return Tenant.Kind.ARRIVING;
        }
        if (pod.at("/metadata/annotations").has("kubernetes.io/config.mirror")) {
            return Tenant.Kind.STATIC;
        }
        return pod.at("/metadata/ownerReferences")
                .valueStream()
                .filter(owner -> owner.path("controller").asBoolean(false))
                .findFirst()
                .map(owner -> Json.text(owner.path("kind")).equals("DaemonSet")
                        ? SystemWorkload.daemonKind(facts.ref(), pod.path("spec"))
                        : Tenant.Kind.ORDINARY)
                .orElse(Tenant.Kind.BARE);
    }

    /** A resource claim may be for a GPU, so it counts. */
    private static boolean usesGpu(JsonNode pod, PodFacts facts) {
        return !pod.at("/spec/resourceClaims").isEmpty()
                || facts.spec().extendedResources().stream()
                        .filter(resource -> resource.startsWith(AmdKeys.PREFIX) || resource.contains("gpu"))
                        .anyMatch(resource -> facts.spec().request(resource) > 0);
    }

    private static Optional<Instant> time(JsonNode time) {
        return time.stringValueOpt().map(Instant::parse);
    }
}
