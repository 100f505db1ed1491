package io.gpuberth.report.ui;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Need;
import io.gpuberth.model.Pool;
import io.gpuberth.report.inspect.NodeReports;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.Locale;

/** Which nodes and pods the page asks for. Empty text narrows nothing. */
record PageFilter(String search, String vendor, String namespace) {
    PageFilter {
        search = search.strip().toLowerCase(Locale.ROOT);
    }

    boolean takes(NodeView node, Vendors vendors) {
        List<Pool> pools = node.idle().pools();
        return (vendor.isEmpty() || pools.stream().anyMatch(pool -> isVendor(pool.resource(), vendors)))
                && (namespace.isEmpty() || NodeReports.hasDevicePodsOf(node, namespace))
                && (isFound(node.name())
                        || pools.stream().anyMatch(this::isFound)
                        || NodeReports.devicePods(node)
                                .anyMatch(pod -> isFound(pod.facts().ref().key())));
    }

    boolean takes(PodInfo pod, Vendors vendors) {
        List<Need> needs = pod.demand().needs();
        return (vendor.isEmpty() || needs.stream().anyMatch(need -> isVendor(need.resource(), vendors)))
                && (namespace.isEmpty() || namespace.equals(pod.facts().namespace()))
                && (isFound(pod.facts().ref().key()) || needs.stream().anyMatch(need -> isFound(need.resource())));
    }

    private boolean isVendor(String resource, Vendors vendors) {
        return vendors.of(resource).name().equals(vendor);
    }

    private boolean isFound(Pool pool) {
        return isFound(pool.resource())
                || pool.devices().stream()
                        .anyMatch(device -> isFound(device.id()) || isFound(device.type()) || isFound(device.mode()));
    }

    private boolean isFound(String text) {
        return search.isEmpty() || text.toLowerCase(Locale.ROOT).contains(search);
    }
}
