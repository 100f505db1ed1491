package io.gpuberth.scheduler.upkeep;

import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;

/** The parts of a replica that its background work needs. */
public record UpkeepParts(
        Cluster cluster,
        EventLoop loop,
        ClusterCache cache,
        NodeEvaluator evaluator,
        WorkQueue workQueue,
        Telemetry telemetry) {}
