package io.gpuberth.report.ui;

import io.gpuberth.model.Device;
import io.gpuberth.model.Pool;
import io.gpuberth.report.ItemList;
import io.gpuberth.report.QuotaUse;
import io.gpuberth.report.explain.PendingPod;
import io.gpuberth.report.inspect.NodeTroubles;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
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
 * @param outsideNodes how many nodes with devices the node selector leaves out
 */
record Overview(
        String apiVersion,
        String stale,
        int nodes,
        int nodesInTrouble,
        int pending,
        List<VendorTotals> vendors,
        List<String> namespaces,
        List<QuotaUse> quotas,
        String nodeSelector,
        long outsideNodes) {

    /** {@code fill} is the mean share of a device that is allocated, from 0 to 1. */
    record VendorTotals(String name, int nodes, int devices, int devicesInUse, int devicesOutOfService, double fill) {}

    private static final class VendorSum {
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
                outOfService += !node.facts().ready()
                                || pool.closed() != null
                                || pool.devices().get(at).status() != Device.Status.OPEN
                        ? 1
                        : 0;
            }
        }

        VendorTotals totals(String name) {
            return new VendorTotals(
                    name, nodes.size(), devices, inUse, outOfService, NodeCell.rounded(filled / Math.max(1, devices)));
        }
    }

    static Overview of(ClusterCache cache, List<NodeView> nodes, String stale) {
        Map<String, VendorSum> sums = new TreeMap<>();
        for (NodeView node : nodes) {
            for (Pool pool : node.offered().pools()) {
                sums.computeIfAbsent(cache.vendors().of(pool.resource()).name(), unused -> new VendorSum())
                        .add(node, pool);
            }
        }
        return new Overview(
                ItemList.API_VERSION,
                stale,
                nodes.size(),
                (int) nodes.stream()
                        .filter(node -> !NodeTroubles.of(node, cache).isEmpty())
                        .count(),
                PendingPod.pods(cache).size(),
                sums.entrySet().stream()
                        .map(each -> each.getValue().totals(each.getKey()))
                        .toList(),
                cache.pods().stream()
                        .filter(pod -> pod.managed() && cache.serves(pod.facts()))
                        .map(pod -> pod.facts().namespace())
                        .distinct()
                        .sorted()
                        .toList(),
                QuotaUse.all(cache, true),
                cache.nodeSelector().text(),
                cache.outsideNodes().stream().filter(NodeView::hasDevices).count());
    }
}
