package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.State;
import io.gpuberth.report.Gauges;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.function.Consumer;

/** The state of the AMD nodes, worked out at each scrape. */
public record PartitionGauges(ClusterCache cache, AmdVendor amd) implements Consumer<Gauges> {
    @Override
    public void accept(Gauges gauges) {
        List<AmdNode> nodes = cache.refs().stream()
                .flatMap(ref -> amd.read(ref.view().facts(), cache.documents()).stream())
                .toList();
        for (State state : State.values()) {
            gauges.add(
                    "berth_amd_nodes",
                    "AMD nodes by partition state; only ready ones take GPU pods.",
                    Labels.of("state", state.label()),
                    (double)
                            nodes.stream().filter(node -> node.state() == state).count());
        }
        gauges.add(
                "berth_repartitions_in_flight",
                "Nodes that count against repartition-max-nodes.",
                Labels.EMPTY,
                (double) nodes.stream().filter(OnDemand::isInFlight).count());
    }
}
