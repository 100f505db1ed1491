package io.gpuberth.report.ui;

import io.gpuberth.model.Pool;
import io.gpuberth.report.inspect.NodeTroubles;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;

/** As little of a node as the map needs. It wants attention if it is in trouble. */
record NodeCell(String name, double fill, boolean attention) {
    static NodeCell of(NodeView node, ClusterCache cache) {
        double filled = 0;
        int devices = 0;

        for (Pool pool : node.offered().pools()) {
            filled += pool.fill() * pool.devices().size();
            devices += pool.devices().size();
        }
        return new NodeCell(
                node.name(),
                rounded(filled / Math.max(1, devices)),
                !NodeTroubles.of(node, cache).isEmpty());
    }

    static double rounded(double share) {
        return Math.round(Math.min(1, share) * 1_000) / 1_000.0;
    }
}
