package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.model.amd.Tenant;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells what part a pod plays in a repartition. */
final class Tenants {
    private static final Pattern OF_AMD = Pattern.compile("rocm|(?<![a-z])amd(?!64)");

    private Tenants() {}

    static Tenant of(Pod pod) {
        ObjectMeta metadata = pod.getMetadata();
        return new Tenant(
                metadata.getNamespace(),
                metadata.getName(),
                metadata.getUid(),
                kind(pod),
                usesGpu(pod.getSpec()),
                Matching.outlastsDcmTaint(pod.getSpec().getTolerations()),
                metadata.getDeletionTimestamp() != null,
                pod.getStatus() != null && "Running".equals(pod.getStatus().getPhase()));
    }

    /** AMD's daemons have no common label, but each way of installing them names them alike. */
    static Tenant.Kind daemonKind(ObjectMeta metadata, PodSpec spec) {
        String names = metadata.getNamespace() + " " + metadata.getName() + " "
                + spec.getContainers().stream().map(Container::getImage).collect(Collectors.joining(" "));
        if (!OF_AMD.matcher(names).find() || names.contains("nvidia")) {
            return Tenant.Kind.DAEMON;
        }
        // The labeller's image is a tag of the plugin's.
        if (names.contains("labeller")) {
            return Tenant.Kind.LABELLER;
        }
        if (names.contains("device-plugin")) {
            return Tenant.Kind.PLUGIN;
        }
        return names.contains("config-manager") ? Tenant.Kind.MANAGER : Tenant.Kind.DAEMON;
    }

    private static Tenant.Kind kind(Pod pod) {
        ObjectMeta metadata = pod.getMetadata();
        if (pod.getSpec().getNodeName() == null) {
            return Tenant.Kind.ARRIVING;
        }
        if (metadata.getAnnotations().containsKey("kubernetes.io/config.mirror")) {
            return Tenant.Kind.STATIC;
        }
        return metadata.getOwnerReferences().stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                .map(OwnerReference::getKind)
                .findFirst()
                .map(owner -> owner.equals("DaemonSet") ? daemonKind(metadata, pod.getSpec()) : Tenant.Kind.ORDINARY)
                .orElse(Tenant.Kind.BARE);
    }

    /** A resource claim may be for a GPU, so it counts. An extended resource always has a limit. */
    private static boolean usesGpu(PodSpec spec) {
        return !spec.getResourceClaims().isEmpty()
                || Stream.concat(spec.getInitContainers().stream(), spec.getContainers().stream())
                        .filter(container -> container.getResources() != null)
                        .flatMap(container -> container.getResources().getLimits().entrySet().stream())
                        .anyMatch(limit -> (limit.getKey().startsWith(AmdKeys.PREFIX)
                                        || limit.getKey().contains("gpu"))
                                && limit.getValue().getNumericalAmount().signum() > 0);
    }
}
