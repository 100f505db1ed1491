package io.gpuberth.report.doctor;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.report.Phrases;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.DraInventory;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** DeviceClasses that map a managed resource, which changes what the scheduler does on every node. */
final class DraCheck implements DoctorCheck {
    private static final String CHECK = "dra";

    @Override
    public List<Finding> run(DoctorContext context) {
        ClusterCache cache = context.cache();
        List<Finding> found = new ArrayList<>();
        for (DraInventory.DeviceClass mapped : cache.dra().classes()) {
            List<Finding> own = new ArrayList<>();
            String resource = mapped.resource();
            String maps = "the DeviceClass " + mapped.name() + " maps " + resource;
            own.addAll(Finding.problem(
                            CHECK,
                            "a DRA driver and a device plugin both offer " + resource
                                    + ", and can give one card away twice, on",
                            "Run only one of the two on a node, and end the other's pods there.")
                    .ifAny(nodes(
                            cache,
                            node -> cache.dra().offeredOn(node.name()).contains(resource)
                                    && !node.draResources().contains(resource))));
            own.addAll(Finding.problem(
                            CHECK,
                            maps + ", so the scheduler refuses shares where their resources are not advertised, as on",
                            "Leave advertise-shares on and let Berth patch nodes/status, or take extendedResourceName out of the class.")
                    .ifAny(nodes(cache, node -> lacksShareTotals(node, resource, cache.vendors()))));
            int served =
                    nodes(cache, node -> node.draResources().contains(resource)).size();
            found.addAll(Finding.orOk(
                    own,
                    CHECK,
                    maps + "; DRA serves it on " + Phrases.count(served, "node") + ", where Berth allocates nothing"));
        }
        return found;
    }

    private static boolean lacksShareTotals(NodeView node, String resource, Vendors vendors) {
        Pool pool = node.idle().pool(resource);
        return pool != null
                && pool.plugin().is(Plugin.Trait.SHARING)
                && vendors.resources().stream()
                        .anyMatch(each -> each.pool().equals(resource)
                                && each.role() != ManagedResource.Role.ADVERTISED
                                && node.facts().allocatable(each.name()) == 0);
    }

    private static List<String> nodes(ClusterCache cache, Predicate<NodeView> concerned) {
        return cache.nodes().stream().filter(concerned).map(NodeView::name).toList();
    }
}
