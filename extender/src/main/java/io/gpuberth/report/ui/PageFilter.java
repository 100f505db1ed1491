package io.gpuberth.report.ui;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Need;
import io.gpuberth.model.Pool;
import io.gpuberth.report.inspect.NodeReports;
import io.gpuberth.report.inspect.NodeTroubles;
import io.gpuberth.report.inspect.PartitioningHook;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.Locale;

/** Which nodes and pods the page asks for. Empty text narrows nothing, and {@code trouble} only nodes. */
record PageFilter(String search, String vendor, String namespace, boolean trouble) {
    static final PageFilter NONE = new PageFilter("", "", "", false);

    PageFilter {
        search = search.strip().toLowerCase(Locale.ROOT);
    }

    boolean takes(NodeView node, ClusterCache cache) {
        List<Pool> pools = node.idle().pools();
        return (vendor.isEmpty() || hasVendor(node, cache))
                && (namespace.isEmpty() || NodeReports.hasDevicePodsOf(node, namespace))
                && (isFound(node.name())
                        || pools.stream().anyMatch(this::isFound)
                        || NodeReports.devicePods(node)
                                .anyMatch(pod -> isFound(pod.facts().ref().key())))
                && (!trouble || !NodeTroubles.of(node, cache).isEmpty());
    }

    boolean takes(PodInfo pod, Vendors vendors) {
        List<Need> needs = pod.demand().needs();
        return (vendor.isEmpty() || needs.stream().anyMatch(need -> isVendor(need.resource(), vendors)))
                && (namespace.isEmpty() || namespace.equals(pod.facts().namespace()))
                && (isFound(pod.facts().ref().key()) || needs.stream().anyMatch(need -> isFound(need.resource())));
    }

    /** A node whose repartition failed may have no pool left. */
    private boolean hasVendor(NodeView node, ClusterCache cache) {
        return node.idle().pools().stream().anyMatch(pool -> isVendor(pool.resource(), cache.vendors()))
                || cache.vendors().all().stream()
                        .filter(each -> each.name().equals(vendor))
                        .flatMap(each -> each.hook(PartitioningHook.class).stream())
                        .anyMatch(hook -> hook.partitioning(node.facts(), cache.watchedObjects())
                                .isPresent());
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
