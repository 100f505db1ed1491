package io.gpuberth.report.doctor;

import io.gpuberth.input.Text;
import io.gpuberth.report.Phrases;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;

/** Which nodes and vendors Berth serves, when it is not all of them. */
final class ScopeCheck implements DoctorCheck {
    private static final String CHECK = "scope";

    @Override
    public List<Finding> run(DoctorContext context) {
        List<Finding> found = new ArrayList<>();
        if (!context.cache().nodeSelector().selectsEverything()) {
            found.add(nodes(context.cache()));
        }
        if (!context.disabledVendors().isEmpty()) {
            found.add(Finding.ok(CHECK, "these vendors are turned off").about(context.disabledVendors()));
        }
        return found;
    }

    private static Finding nodes(ClusterCache cache) {
        List<String> served = cache.nodes().stream()
                .filter(NodeView::hasDevices)
                .map(NodeView::name)
                .toList();
        long outside =
                cache.outsideNodes().stream().filter(NodeView::hasDevices).count();
        String selects = "node-selector " + Text.quote(cache.nodeSelector().text()) + " selects " + served.size()
                + " of " + Phrases.count(served.size() + outside, "node") + " with devices";
        return served.isEmpty()
                ? Finding.warning(CHECK, selects, "Label the nodes that Berth should serve, or correct the selector.")
                : Finding.ok(CHECK, selects).about(served);
    }
}
