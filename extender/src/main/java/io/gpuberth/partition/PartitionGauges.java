package io.gpuberth.partition;

import io.gpuberth.inventory.Inventory;
import io.gpuberth.metrics.Gauges;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.State;
import io.gpuberth.vendor.amd.Amd;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.function.Consumer;

/** The state of the AMD nodes, worked out at each scrape. */
public record PartitionGauges(Inventory inventory, Amd amd) implements Consumer<Gauges> {
    @Override
    public void accept(Gauges gauges) {
        List<AmdNode> nodes = inventory.slots().stream()
                .flatMap(slot -> amd.read(slot.view().facts(), inventory.documents()).stream())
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
