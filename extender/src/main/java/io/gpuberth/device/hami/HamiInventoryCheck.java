package io.gpuberth.device.hami;

import static io.gpuberth.report.doctor.InventoryHook.missingPlugin;

import io.gpuberth.model.Device;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.InventoryHook;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.stream.Stream;

/** What doctor says of a node that lacks a declared vendor's plugin, or has cards in MIG mode. */
record HamiInventoryCheck(HamiVendor vendor) implements InventoryHook {
    private static final String BIREN_REMEDY =
            "Biren's plugin selects another label. Run: kubectl label node NODE birentech.com=gpu";

    @Override
    public Stream<Finding> checkNode(NodeView node) {
        Stream<Finding> mig = node.idle().pools().stream()
                .filter(pool -> vendor.declaration().splits().containsValue(pool.resource()))
                .filter(pool ->
                        pool.devices().stream().anyMatch(device -> device.status() == Device.Status.UNSUPPORTED))
                .map(pool -> Finding.warning(
                        CHECK,
                        pool.resource() + " cards are in mig mode, which Berth does not schedule, on",
                        "Set the plugin's mode there to hami-core."));
        return Stream.concat(byLabels(node), mig);
    }

    /** The labels are those of the vendors' guides and DaemonSets. */
    private Stream<Finding> byLabels(NodeView node) {
        return switch (vendor.name()) {
            case "biren" ->
                node.facts().label("birentech.com").equals("gpu")
                        ? missingPlugin(vendor, node, "birentech.com=gpu")
                        : missingPlugin(vendor, node)
                                .map(found -> Finding.problem(CHECK, found.message(), BIREN_REMEDY));
            // Another plugin may serve NVIDIA's cards, and gpu=on is too common a label to mean more.
            case "nvidia" ->
                node.idle().pools().isEmpty()
                        ? missingPlugin(vendor, node, "gpu=on", "nvidia.com/gpu.present=true")
                        : Stream.empty();
            case "hygon" -> missingPlugin(vendor, node, "dcu=on");
            default -> missingPlugin(vendor, node);
        };
    }
}
