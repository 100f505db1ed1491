package io.gpuberth.server;

import io.gpuberth.device.Vendors;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.bind.Binder;
import io.gpuberth.scheduler.bind.RoomHolder;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.extender.VerbParts;
import io.gpuberth.scheduler.extender.Verbs;
import io.gpuberth.scheduler.upkeep.AutomaticDefrag;
import io.gpuberth.scheduler.upkeep.FinalizerRemover;
import io.gpuberth.scheduler.upkeep.LeftoverCleaner;
import io.gpuberth.scheduler.upkeep.NodeMarker;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.scheduler.upkeep.Preemptor;
import io.gpuberth.scheduler.upkeep.RoomPlanExecutor;
import io.gpuberth.scheduler.upkeep.ScaleUpRequester;
import io.gpuberth.scheduler.upkeep.UpkeepParts;
import io.gpuberth.scheduler.upkeep.WarningReporter;
import io.gpuberth.scheduler.upkeep.WorkQueue;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;

/** One replica without its HTTP: the cache, the verbs and the background work, on any cluster and loop. */
public record Replica(
        EventLoop loop,
        ClusterCache cache,
        NodeEvaluator evaluator,
        Binder binder,
        FinalizerRemover finalizers,
        Verbs verbs) {
    public static Replica start(
            Cluster cluster,
            EventLoop loop,
            Vendors vendors,
            ReplicaOptions options,
            Telemetry telemetry,
            RandomGenerator random) {
        ClusterCache cache =
                new ClusterCache(cluster, loop, vendors, options.policies(), options.staleAfter(), options.scope());
        NodeEvaluator evaluator =
                new NodeEvaluator(cache, loop, options.schedulerTimeout().dividedBy(3));
        Binder binder = new Binder(cluster, loop, cache, evaluator, telemetry, random, options.schedulerTimeout());
        WorkQueue workQueue = new WorkQueue(loop, cache);
        PodRequeuer requeuer = new PodRequeuer(cluster, loop, cache, evaluator, workQueue, telemetry);
        FinalizerRemover finalizers = new FinalizerRemover(cluster, loop, cache, workQueue);
        RoomHolder roomHolder = new RoomHolder(loop, cache);
        UpkeepParts upkeep = new UpkeepParts(cluster, loop, cache, evaluator, workQueue, telemetry);
        Preemptor preemptor = new Preemptor(upkeep, options.room().preemption());
        cache.listen(preemptor);
        AutomaticDefrag.start(upkeep, options.room());
        cache.listen(new RoomPlanExecutor(upkeep, options.room(), random, preemptor::evictionRefused));
        cache.listen(finalizers);
        cache.listen(roomHolder);
        if (!options.scaleUpNamespace().isEmpty()) {
            cache.listen(new ScaleUpRequester(upkeep, options.scaleUpNamespace()));
        }
        cache.listen(new NodeMarker(cluster, loop, cache, options.advertiseShares(), options.blockScaleDown()));
        cache.listen(requeuer);
        cache.listen(new LeftoverCleaner(cluster, cache, workQueue, telemetry, options.schedulerTimeout()));
        cache.listen(new WarningReporter(cluster, loop, cache, workQueue));
        loop.every(options.auditInterval(), () -> cache.watches().audit(telemetry));
        cache.start();
        return new Replica(
                loop,
                cache,
                evaluator,
                binder,
                finalizers,
                new Verbs(new VerbParts(cache, evaluator, binder, roomHolder, requeuer, preemptor, telemetry)));
    }

    /** Ends or withdraws the binds in flight, and then leaves no finalizer behind. Safe on any thread. */
    public CompletableFuture<?> drain(Duration grace) {
        return binder.drain(grace).thenCompose(drained -> finalizers.drain(grace));
    }
}
