package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import org.jspecify.annotations.Nullable;

/** The node's kubelet and plugin are taking up pods: no hand-off has stalled, and none has just failed. */
record HandOffConstraint(PodInfo pod, ClusterCache cache, EventLoop loop) implements Constraint {
    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        return node.handOffs().isClear() || !pod.managed()
                ? null
                : node.handOffs().refusal(pod.demand(), cache.lanes(pod, node), loop.nanos());
    }
}
