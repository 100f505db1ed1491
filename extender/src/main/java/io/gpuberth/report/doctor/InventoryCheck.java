package io.gpuberth.report.doctor;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.model.Device;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.inspect.NodeReport;
import io.gpuberth.report.inspect.PartitioningHook;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Nodes that should offer devices, and do not. */
final class InventoryCheck implements DoctorCheck {
    static final String CHECK = InventoryHook.CHECK;

    @Override
    public List<Finding> run(DoctorContext context) {
        ClusterCache cache = context.cache();
        List<NodeView> nodes = cache.views();
        List<InventoryHook> hooks = cache.vendors().hooks(InventoryHook.class);
        Map<Finding, List<String>> nodesByFinding = new LinkedHashMap<>();
        for (NodeView node : nodes) {
            Stream.concat(
                            hooks.stream().flatMap(hook -> hook.checkNode(node)),
                            faults(node, isClosedByPartitioning(node, cache)))
                    .forEach(finding -> nodesByFinding
                            .computeIfAbsent(finding, unused -> new ArrayList<>())
                            .add(node.name()));
        }
        List<Finding> found = new ArrayList<>();
        nodesByFinding.forEach((finding, names) -> found.add(finding.about(names)));
        long equipped =
                nodes.stream().filter(node -> !node.idle().pools().isEmpty()).count();
        if (equipped == 0 && found.isEmpty() && nodes.stream().noneMatch(node -> isClosedByPartitioning(node, cache))) {
            found.add(Finding.warning(
                    CHECK, "no node advertises a device that Berth manages", "Install the vendor's device plugin."));
        }
        long devices = nodes.stream()
                .flatMap(node -> node.idle().pools().stream())
                .mapToLong(pool -> pool.devices().size())
                .sum();
        return Finding.orOk(
                found,
                CHECK,
                Phrases.count(devices, "device") + " on " + Phrases.count(equipped, "node") + ", all in service");
    }

    /** The vendor's own check then says why, in the words of {@code berth partition list}. */
    private static boolean isClosedByPartitioning(NodeView node, ClusterCache cache) {
        return cache.vendors().hooks(PartitioningHook.class).stream()
                .flatMap(hook -> hook.partitioning(node.facts(), cache.watchedObjects()).stream())
                .anyMatch(partitioning -> partitioning.state() != NodeReport.PartitioningState.READY);
    }

    private static Stream<Finding> faults(NodeView node, boolean closedByPartitioning) {
        List<Finding> found = new ArrayList<>();
        node.faults()
                .forEach(fault -> found.add(Finding.problem(
                        CHECK,
                        fault + ", on",
                        "Correct what it names. If a device plugin wrote that, restart the plugin's pod there.")));
        for (Pool pool : node.idle().pools()) {
            Refusal closed = pool.closed();
            if (closed != null && !closedByPartitioning && !isAmongFaults(closed, node)) {
                found.add(Finding.warning(
                        CHECK,
                        RefusalMessages.of(closed) + ", on",
                        "If that does not pass, read the log of the device plugin there, and restart it."));
            }
            if (pool.devices().stream().anyMatch(device -> device.status() == Device.Status.UNHEALTHY)) {
                found.add(Finding.warning(
                        CHECK,
                        pool.resource() + " devices are unhealthy on",
                        "berth inspect NODE shows which. Repair them; no new pod gets one meanwhile."));
            }
        }
        return found.stream().distinct();
    }

    /** Whether one of the node's faults is the cause, and says more. */
    private static boolean isAmongFaults(Refusal closed, NodeView node) {
        return !closed.evidence().isEmpty()
                || (closed.reason() == Reason.BAD_INVENTORY && !node.faults().isEmpty());
    }
}
