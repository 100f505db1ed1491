package io.gpuberth.scheduler.upkeep;

import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.ClusterCache;

/** Keeps Berth's share totals and scale-down annotations on the nodes that it serves. */
public final class NodeMarker implements ClusterCache.Listener {
    @SuppressWarnings("unused")
    public NodeMarker(
            Cluster cluster,
            EventLoop loop,
            ClusterCache cache,
            WorkQueue workQueue,
            boolean advertiseShares,
            boolean blockScaleDown) {}
}
