package io.gpuberth.report.doctor;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Device;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.report.Phrases;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Nodes that should offer devices, and do not. */
final class InventoryCheck implements DoctorCheck {
    static final String CHECK = "inventory";

    /** The labels that vendors' guides and DaemonSets use. HAMi's guides also label a node {@code <vendor>=on}. */
    private static final Map<String, List<String>> LABELS = Map.of(
            "biren", List.of("birentech.com=gpu"),
            "nvidia", List.of("gpu=on", "nvidia.com/gpu.present=true"),
            "hygon", List.of("dcu=on"),
            "gpushare", List.of("gpushare=true"),
            "amd", List.of("feature.node.kubernetes.io/amd-gpu=true"));

    @Override
    public List<Finding> run(DoctorContext context) {
        ClusterCache cache = context.cache();
        List<NodeView> nodes = cache.views();
        Map<Finding, List<String>> nodesByFinding = new LinkedHashMap<>();
        for (NodeView node : nodes) {
            Stream.concat(labelledButEmpty(cache.vendors(), node), faults(node))
                    .forEach(finding -> nodesByFinding
                            .computeIfAbsent(finding, unused -> new ArrayList<>())
                            .add(node.name()));
        }
        List<Finding> found = new ArrayList<>();
        nodesByFinding.forEach((finding, names) -> found.add(finding.about(names)));
        long equipped =
                nodes.stream().filter(node -> !node.idle().pools().isEmpty()).count();
        if (equipped == 0 && found.isEmpty()) {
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

    private static Stream<Finding> labelledButEmpty(Vendors vendors, NodeView node) {
        Set<String> present = node.idle().pools().stream()
                .map(pool -> vendors.of(pool.resource()).name())
                .collect(Collectors.toSet());
        // The gpushare plugin serves NVIDIA cards in place of NVIDIA's, and gpu=on is too common a label to mean more.
        return vendors.all().stream()
                .map(Vendor::name)
                .filter(vendor -> !present.contains(vendor) && !(vendor.equals("nvidia") && !present.isEmpty()))
                .flatMap(vendor -> Stream.concat(
                                LABELS.getOrDefault(vendor, List.of()).stream(), Stream.of(vendor + "=on"))
                        .filter(label -> hasLabel(node, label))
                        .limit(1)
                        .map(label -> Finding.problem(
                                CHECK,
                                "nodes have the label " + label + " but no " + vendor + " devices",
                                label.equals("biren=on")
                                        ? "Biren's plugin selects another label. Run: kubectl label node NODE birentech.com=gpu"
                                        : "Check that the " + vendor
                                                + " device plugin has a running pod there, and read its log.")));
    }

    private static Stream<Finding> faults(NodeView node) {
        List<Finding> found = new ArrayList<>();
        node.faults()
                .forEach(fault -> found.add(Finding.problem(
                        CHECK,
                        fault + ", on",
                        "Correct what it names. If a device plugin wrote that, restart the plugin's pod there.")));
        for (Pool pool : node.idle().pools()) {
            Refusal closed = pool.closed();
            if (closed != null && !isAmongFaults(closed, node)) {
                found.add(Finding.warning(
                        CHECK,
                        RefusalMessages.of(closed) + ", on",
                        "If that does not pass, read the log of the device plugin there, and restart it."));
            }
            for (Device device : pool.devices()) {
                switch (device.status()) {
                    case UNHEALTHY ->
                        found.add(Finding.warning(
                                CHECK,
                                pool.resource() + " devices are unhealthy on",
                                "berth inspect NODE shows which. Repair them; no new pod gets one meanwhile."));
                    case UNSUPPORTED ->
                        found.add(Finding.warning(
                                CHECK,
                                pool.resource() + " cards are in mig mode, which Berth does not schedule, on",
                                "Set the plugin's mode there to hami-core."));
                    case OPEN, CORDONED -> {}
                }
            }
        }
        return found.stream().distinct();
    }

    /** Whether one of the node's faults is the cause, and says more. */
    private static boolean isAmongFaults(Refusal closed, NodeView node) {
        return !closed.evidence().isEmpty()
                || (closed.reason() == Reason.BAD_INVENTORY && !node.faults().isEmpty());
    }

    private static boolean hasLabel(NodeView node, String label) {
        String[] parts = label.split("=", 2);
        return node.facts().label(parts[0]).equals(parts[1]);
    }
}
