package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.ContainerLimits;
import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Up to 1.30, the kubelet fails a pod whose init container or sidecar asks for a resource that the node does not
 * advertise, such as a card's memory. It overlooks those in app containers only.
 *
 * @param resources those that the pod's init containers and sidecars ask for, and that nodes need not advertise
 */
record KubeletVersionConstraint(Demand demand, List<String> resources) implements Constraint {
    private static final Pattern OLD_KUBELET = Pattern.compile("v?1\\.([12]?\\d|30)(\\D.*)?");

    static KubeletVersionConstraint of(PodInfo pod, Vendors vendors) {
        return new KubeletVersionConstraint(
                pod.demand(),
                vendors.resources().stream()
                        .filter(resource -> resource.role() != ManagedResource.Role.ADVERTISED)
                        .map(ManagedResource::name)
                        .filter(name -> pod.facts().spec().containers().stream()
                                .anyMatch(container ->
                                        container.lifetime() != Lifetime.APP && ContainerLimits.asks(container, name)))
                        .sorted()
                        .toList());
    }

    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        if (resources.isEmpty()
                || !OLD_KUBELET.matcher(node.facts().kubeletVersion()).matches()) {
            return null;
        }
        // An upgrade is no help to a node whose devices could never take the pod.
        Refusal byDevices = Fit.check(state, demand);
        return resources.stream()
                .filter(resource -> byDevices == null || byDevices.resolvable())
                .filter(resource -> !node.facts().allocatable().containsKey(resource))
                .map(resource -> Refusal.never(
                                Reason.CANNOT_SHARE,
                                resource,
                                "the node's kubelet is older than 1.31, and fails a pod whose init container or sidecar asks for "
                                        + resource)
                        .withAdvice("upgrade it, or ask for that in app containers only"))
                .findFirst()
                .orElse(null);
    }
}
