package io.gpuberth.report.doctor;

import io.gpuberth.device.Hook;
import io.gpuberth.device.Vendor;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.stream.Stream;

/** A vendor's own findings on a node, for doctor's check of the inventory. */
public interface InventoryHook extends Hook {
    String CHECK = "inventory";

    /** Equal findings of several nodes are reported as one. */
    Stream<Finding> checkNode(NodeView node);

    /**
     * A finding if the node has none of the vendor's devices, although a label says that it should.
     *
     * @param labels as {@code key=value}; {@code <vendor>=on} counts too, since guides often use it
     */
    static Stream<Finding> missingPlugin(Vendor vendor, NodeView node, String... labels) {
        if (vendor.resources().stream().anyMatch(resource -> node.idle().pool(resource.name()) != null)) {
            return Stream.empty();
        }
        return Stream.concat(Stream.of(labels), Stream.of(vendor.name() + "=on"))
                .filter(label -> label.endsWith("=" + node.facts().label(label.split("=", 2)[0])))
                .limit(1)
                .map(label -> Finding.problem(
                        CHECK,
                        "nodes have the label " + label + " but no " + vendor.name() + " devices",
                        "Check that the " + vendor.name()
                                + " device plugin has a running pod there, and read its log."));
    }
}
