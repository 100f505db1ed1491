package io.gpuberth.device.amd;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.State;
import io.gpuberth.report.GaugeHook;
import io.gpuberth.report.Gauges;
import io.gpuberth.report.inspect.NodeReport;
import io.gpuberth.report.inspect.PartitioningHook;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.Optional;

/** Shows the partition state of AMD nodes in reports and metrics. */
record PartitionStatus(AmdVendor amd) implements PartitioningHook, GaugeHook {
    @Override
    public Optional<NodeReport.Partitioning> partitioning(NodeFacts facts, WatchedObjects documents) {
        return amd.read(facts, documents).map(node -> {
            Run run = node.run();
            String state = node.state().label();
            return run == null
                    ? new NodeReport.Partitioning(state, node.profileName(), "", "", "")
                    : new NodeReport.Partitioning(
                            state, node.profileName(), run.step().label(), run.profile(), run.note());
        });
    }

    @Override
    public void addGauges(ClusterCache cache, Gauges gauges) {
        List<AmdNode> nodes = cache.refs().stream()
                .flatMap(ref -> amd.read(ref.view().facts(), cache.documents()).stream())
                .toList();
        for (State state : State.values()) {
            long count = nodes.stream().filter(node -> node.state() == state).count();
            gauges.add(
                    "berth_amd_nodes",
                    "AMD nodes by partition state; only ready ones take GPU pods.",
                    Labels.of("state", state.label()),
                    (double) count);
        }
        gauges.add(
                "berth_repartitions_in_flight",
                "Nodes that count against repartition-max-nodes.",
                Labels.EMPTY,
                (double) nodes.stream().filter(OnDemand::isInFlight).count());
    }
}
