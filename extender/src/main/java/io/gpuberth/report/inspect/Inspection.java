package io.gpuberth.report.inspect;

import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.report.ItemList;
import io.gpuberth.report.usage.VendorTotals;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;

/**
 * The answer of {@code inspect}: an {@link ItemList} of nodes, with totals.
 *
 * @param vendors of the nodes that were named, or else of the whole cluster
 */
public record Inspection(String apiVersion, int total, List<NodeReport> items, List<VendorTotals> vendors) {
    public static Inspection of(ClusterSnapshot snapshot, List<String> names, String namespace) {
        List<NodeReport> nodes = NodeReports.inspect(snapshot, names, namespace);
        List<NodeView> summed = names.isEmpty()
                ? snapshot.cache().views()
                : names.stream()
                        .map(name -> snapshot.node(name).name())
                        .distinct()
                        .map(snapshot::node)
                        .toList();
        return new Inspection(
                ItemList.API_VERSION,
                nodes.size(),
                nodes,
                VendorTotals.of(snapshot.cache().vendors(), summed));
    }
}
