package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.Need;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Decides which patch a node needs. Pure. */
public final class MarkRules {
    /** Whether a node holds pods that an autoscaler would misjudge. */
    public enum Occupancy {
        OCCUPIED,
        /** It may be, or was a moment ago. A block on scale-down is kept, and none is added. */
        UNSURE,
        VACANT
    }

    private final Vendors vendors;
    private final LabelSelector scope;
    private final boolean advertiseShares;
    private final boolean blockScaleDown;

    /** The resources that no plugin advertises, for each vendor that has any. */
    private final Map<Vendor, List<ManagedResource>> shareResources;

    public MarkRules(Vendors vendors, LabelSelector scope, boolean advertiseShares, boolean blockScaleDown) {
        this.vendors = vendors;
        this.scope = scope;
        this.advertiseShares = advertiseShares;
        this.blockScaleDown = blockScaleDown;
        this.shareResources = vendors.resources().stream()
                .filter(resource -> resource.role() != ManagedResource.Role.ADVERTISED)
                .collect(Collectors.groupingBy(resource -> vendors.of(resource.name())));
    }

    public Occupancy occupancy(NodeView node) {
        Occupancy found = node.assumedPods().isEmpty() ? Occupancy.VACANT : Occupancy.UNSURE;
        for (BoundPod bound : node.boundPods()) {
            for (Need need : bound.pod().demand().needs()) {
                if (shareResources.containsKey(vendors.of(need.resource()))) {
                    Pool pool = node.idle().pool(need.resource());
                    if (pool == null) {
                        found = Occupancy.UNSURE;
                    } else if (takesShares(pool)) {
                        return Occupancy.OCCUPIED;
                    }
                }
            }
        }
        return found;
    }

    /** For a node within the scope, with these pools. */
    public Optional<MarkPatch> served(NodeFacts node, List<Pool> pools, Occupancy occupancy) {
        return NodeMarks.of(node)
                .map(recorded -> MarkPatch.to(
                        new NodeMarks(
                                recorded.isUnder(scope) ? recorded.nodeSelector() : scope.text(),
                                advertiseShares ? totals(node, pools, recorded) : Set.of(),
                                blockScaleDown ? blocks(node, occupancy, recorded) : Set.of()),
                        node,
                        recorded))
                .filter(patch -> !patch.isEmpty());
    }

    /** For a node outside the scope. Marks made under another selector may be those of another Berth. */
    public Optional<MarkPatch> outside(NodeFacts node) {
        return MarkPatch.removal(node)
                .filter(patch -> !patch.isEmpty() && patch.recorded().isUnder(scope));
    }

    private Set<String> totals(NodeFacts node, List<Pool> pools, NodeMarks recorded) {
        Set<String> totals = new HashSet<>();
        shareResources.forEach((vendor, resources) -> {
            List<Pool> its = pools.stream()
                    .filter(pool -> vendors.of(pool.resource()).equals(vendor))
                    .toList();
            boolean sharing = its.stream().anyMatch(MarkRules::takesShares);
            for (ManagedResource resource : resources) {
                // A kubelet keeps the name of a plugin's resource while the plugin is down.
                boolean wanted = its.isEmpty()
                        ? recorded.resources().contains(resource.name())
                                && node.capacity().containsKey(resource.pool())
                        : sharing || resource.role() != ManagedResource.Role.MEMORY;
                if (wanted && !recorded.othersAdvertise(node, resource.name())) {
                    totals.add(resource.name());
                }
            }
        });
        return totals;
    }

    private static Set<String> blocks(NodeFacts node, Occupancy occupancy, NodeMarks recorded) {
        return NodeMarks.SCALE_DOWN_BLOCKS.stream()
                .filter(key -> !recorded.othersAnnotate(node, key))
                .filter(key -> switch (occupancy) {
                    case OCCUPIED -> true;
                    case UNSURE -> node.annotations().containsKey(key);
                    case VACANT -> false;
                })
                .collect(Collectors.toSet());
    }

    /** Where the kubelet picks the devices, the plugin's own totals tell the whole story. */
    private static boolean takesShares(Pool pool) {
        return pool.plugin().is(Plugin.Trait.SHARING) && pool.plugin().is(Plugin.Trait.STEERABLE);
    }
}
