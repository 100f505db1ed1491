package io.gpuberth.report.ui;

import io.gpuberth.report.ItemList;
import io.gpuberth.report.QuotaUse;
import io.gpuberth.report.explain.PendingPod;
import io.gpuberth.report.inspect.NodeTroubles;
import io.gpuberth.report.usage.VendorTotals;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;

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

    static Overview of(ClusterCache cache, List<NodeView> nodes, String stale) {
        return new Overview(
                ItemList.API_VERSION,
                stale,
                nodes.size(),
                (int) nodes.stream()
                        .filter(node -> !NodeTroubles.of(node, cache).isEmpty())
                        .count(),
                PendingPod.pods(cache).size(),
                VendorTotals.of(cache.vendors(), nodes),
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
