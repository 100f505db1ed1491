package io.gpuberth.report.usage;

import io.gpuberth.device.Vendors;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * One vendor's devices, and how much of them is promised to pods.
 *
 * @param fill the mean share of a device that is allocated, from 0 to 1
 * @param memoryBytes a device of unknown size adds nothing
 */
public record VendorTotals(
        String name,
        int nodes,
        int devices,
        int devicesInUse,
        int devicesOutOfService,
        double fill,
        long memoryBytes,
        long memoryAllocatedBytes) {
    /** Sorted by name. */
    public static List<VendorTotals> of(Vendors vendors, Collection<NodeView> nodes) {
        Map<String, VendorSum> sums = new TreeMap<>();
        for (NodeView node : nodes) {
            for (Pool pool : node.offered().pools()) {
                sums.computeIfAbsent(vendors.of(pool.resource()).name(), unused -> new VendorSum())
                        .add(node, pool);
            }
        }
        return sums.entrySet().stream()
                .map(each -> each.getValue().totals(each.getKey()))
                .toList();
    }

    private static final class VendorSum {
        final Set<String> nodes = new HashSet<>();
        int devices;
        int inUse;
        int outOfService;
        double filled;
        long memory;
        long allocated;

        void add(NodeView node, Pool pool) {
            nodes.add(node.name());
            devices += pool.devices().size();
            filled += pool.fill() * pool.devices().size();
            boolean closed = !node.facts().ready() || pool.closed() != null;
            for (int at = 0; at < pool.devices().size(); at++) {
                Device device = pool.devices().get(at);
                Load load = pool.loads().get(at);
                inUse += load.slots() > 0 ? 1 : 0;
                outOfService += closed || device.status() != Device.Status.OPEN ? 1 : 0;
                memory += device.capacity().memory() * pool.plugin().memoryUnitBytes();
                allocated += load.memory() * pool.plugin().memoryUnitBytes();
            }
        }

        VendorTotals totals(String name) {
            double fill = Math.round(Math.min(1, filled / Math.max(1, devices)) * 1000) / 1000.0;
            return new VendorTotals(name, nodes.size(), devices, inUse, outOfService, fill, memory, allocated);
        }
    }
}
