package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Asks node autoscalers for nodes, by placeholder pods in one namespace. Without a namespace it does nothing. */
public final class ScaleUpRequester implements ClusterCache.Listener {
    @SuppressWarnings("unused")
    public ScaleUpRequester(
            Cluster cluster,
            EventLoop loop,
            ClusterCache cache,
            NodeEvaluator evaluator,
            WorkQueue workQueue,
            String namespace) {}

    /** Filter passed none of the offered nodes. Safe on any thread. */
    public void refused(PodInfo pod, JsonNode manifest, List<String> offered) {}
}
