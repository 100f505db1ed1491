package io.gpuberth.report.ui;

import io.gpuberth.model.Device;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.cache.NodeView;

/** As little of a node as the map needs. It wants attention if a device is out of service, overfilled or unaccounted for. */
record NodeCell(String name, double fill, boolean attention) {
    static NodeCell of(NodeView node) {
        double filled = 0;
        int devices = 0;
        boolean attention = !node.faults().isEmpty();
        for (Pool pool : node.offered().pools()) {
            filled += pool.fill() * pool.devices().size();
            devices += pool.devices().size();
            attention |= pool.closed() != null || pool.unlocated().slots() > 0;
            for (int at = 0; at < pool.devices().size(); at++) {
                attention |= pool.overfilled(at) || pool.devices().get(at).status() != Device.Status.OPEN;
            }
        }
        return new NodeCell(node.name(), rounded(filled / Math.max(1, devices)), attention);
    }

    static double rounded(double share) {
        return Math.round(Math.min(1, share) * 1_000) / 1_000.0;
    }
}
