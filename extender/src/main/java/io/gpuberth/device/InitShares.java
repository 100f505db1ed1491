package io.gpuberth.device;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The resources, such as {@code nvidia.com/gpumem}, that a pod's init containers and sidecars ask for and that nodes do
 * not advertise. Up to 1.30 the kubelet overlooks those in app containers only, and so fails such a pod.
 */
public record InitShares(List<String> resources) {
    private static final Pattern OLD_KUBELET = Pattern.compile("v?1\\.([12]?\\d|30)(\\D.*)?");

    public static InitShares of(PodInfo pod, Vendors vendors) {
        Set<String> names = new TreeSet<>();
        for (PodSpec.Container container : pod.facts().spec().containers()) {
            if (container.lifetime() != Lifetime.APP) {
                for (ManagedResource resource : vendors.resources()) {
                    if (resource.role() != ManagedResource.Role.ADVERTISED
                            && ContainerLimits.asks(container, resource.name())) {
                        names.add(resource.name());
                    }
                }
            }
        }
        return new InitShares(List.copyOf(names));
    }

    public boolean any() {
        return !resources.isEmpty();
    }

    /** The node's refusal, given what its devices say. An old kubelet outweighs any that eviction could lift. */
    public @Nullable Refusal on(NodeFacts node, @Nullable Refusal byDevices) {
        if (!any()
                || (byDevices != null && !byDevices.resolvable())
                || !OLD_KUBELET.matcher(node.kubeletVersion()).matches()) {
            return byDevices;
        }
        for (String resource : resources) {
            if (!node.allocatable().containsKey(resource)) {
                return Refusal.never(
                        Reason.CANNOT_SHARE,
                        resource,
                        "the node's kubelet is older than 1.31, and fails a pod whose init container or sidecar asks for "
                                + resource + "; upgrade it, or ask for that in app containers only");
            }
        }
        return byDevices;
    }
}
