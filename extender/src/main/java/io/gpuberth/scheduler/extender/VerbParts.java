package io.gpuberth.scheduler.extender;

import io.gpuberth.scheduler.bind.Binder;
import io.gpuberth.scheduler.bind.RoomHolder;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.scheduler.upkeep.Preemptor;

/** The parts of a replica that the verbs work with. */
public record VerbParts(
        ClusterCache cache,
        NodeEvaluator evaluator,
        Binder binder,
        RoomHolder roomHolder,
        PodRequeuer requeuer,
        Preemptor preemptor,
        Telemetry telemetry) {}
