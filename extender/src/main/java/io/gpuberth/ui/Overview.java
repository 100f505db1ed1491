package io.gpuberth.ui;

import io.gpuberth.explain.Listing;
import io.gpuberth.explain.Waiting;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Quota;
import io.gpuberth.model.Device;
import io.gpuberth.model.Pool;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Resource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The whole cluster in a few figures.
 *
 * @param stale why the view cannot be trusted, or empty
 * @param namespaces those with device pods
 */
record Overview(
        String apiVersion,
        String stale,
        int nodes,
        int pending,
        List<VendorTotals> vendors,
        List<String> namespaces,
        List<QuotaUse> quotas) {

    /** {@code fill} is the mean share of a device that is allocated, from 0 to 1. */
    record VendorTotals(String name, int nodes, int devices, int devicesInUse, int devicesOutOfService, double fill) {}

    /** In the resource's own unit. */
    record QuotaUse(String namespace, String name, String resource, long used, long hard) {}

    private static final class Sum {
        final Set<String> nodes = new HashSet<>();
        int devices;
        int inUse;
        int outOfService;
        double filled;

        void add(NodeView node, Pool pool) {
            nodes.add(node.name());
            devices += pool.devices().size();
            filled += pool.fill() * pool.devices().size();
            for (int at = 0; at < pool.devices().size(); at++) {
                inUse += pool.loads().get(at).slots() > 0 ? 1 : 0;
                outOfService += pool.closed() != null || pool.devices().get(at).status() != Device.Status.OPEN ? 1 : 0;
            }
        }

        VendorTotals totals(String name) {
            return new VendorTotals(
                    name, nodes.size(), devices, inUse, outOfService, NodeCell.rounded(filled / Math.max(1, devices)));
        }
    }

    static Overview of(Inventory inventory, List<NodeView> nodes) {
        Map<String, Sum> sums = new TreeMap<>();
        for (NodeView node : nodes) {
            for (Pool pool : node.offered().pools()) {
                sums.computeIfAbsent(inventory.vendors().of(pool.resource()).name(), unused -> new Sum())
                        .add(node, pool);
            }
        }
        return new Overview(
                Listing.API_VERSION,
                inventory.watches().unready().orElse(""),
                nodes.size(),
                Waiting.pods(inventory).size(),
                sums.entrySet().stream()
                        .map(each -> each.getValue().totals(each.getKey()))
                        .toList(),
                inventory.pods().stream()
                        .filter(KnownPod::managed)
                        .map(pod -> pod.facts().namespace())
                        .distinct()
                        .sorted()
                        .toList(),
                quotas(inventory));
    }

    private static List<QuotaUse> quotas(Inventory inventory) {
        List<QuotaUse> uses = new ArrayList<>();
        for (Quota quota : inventory.quotas().all()) {
            for (Resource resource : inventory.vendors().resources()) {
                Long hard = quota.hard().get(resource.name());
                if (hard != null) {
                    long used = inventory.quotas().used(quota, resource, claim -> true);
                    uses.add(new QuotaUse(quota.namespace(), quota.name(), resource.name(), used, hard));
                }
            }
        }
        uses.sort(Comparator.comparing(QuotaUse::namespace).thenComparing(QuotaUse::name));
        return uses;
    }
}
