package io.gpuberth.verb;

import io.gpuberth.bind.Binder;
import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.Loop;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.Judge;
import io.gpuberth.inventory.Telemetry;
import io.gpuberth.upkeep.Chores;
import io.gpuberth.upkeep.FinalizerRemover;
import io.gpuberth.upkeep.Janitor;
import io.gpuberth.upkeep.Reporter;
import io.gpuberth.upkeep.Waker;
import io.gpuberth.vendor.Vendors;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;

/** One replica without its HTTP: the inventory, the verbs and the background work, on any cluster and loop. */
public record Replica(
        Loop loop, Inventory inventory, Judge judge, Binder binder, FinalizerRemover finalizers, Verbs verbs) {
    public static Replica start(
            Cluster cluster, Loop loop, Vendors vendors, Tuning tuning, Telemetry telemetry, RandomGenerator random) {
        Inventory inventory = new Inventory(cluster, loop, vendors, tuning.policies(), tuning.staleAfter());
        Judge judge = new Judge(inventory, loop, tuning.schedulerTimeout().dividedBy(3));
        Binder binder = new Binder(cluster, loop, inventory, telemetry, random, tuning.schedulerTimeout());
        Chores chores = new Chores(loop, inventory);
        Waker waker = new Waker(cluster, loop, inventory, judge, chores, telemetry);
        FinalizerRemover finalizers = new FinalizerRemover(cluster, loop, inventory, chores);
        inventory.listen(finalizers);
        inventory.listen(waker);
        inventory.listen(new Janitor(cluster, inventory, chores, telemetry, tuning.schedulerTimeout()));
        inventory.listen(new Reporter(cluster, loop, inventory, chores));
        loop.every(tuning.auditInterval(), () -> inventory.watches().audit(telemetry));
        inventory.start();
        return new Replica(
                loop, inventory, judge, binder, finalizers, new Verbs(inventory, judge, binder, waker, telemetry));
    }

    /** Ends or withdraws the binds in flight, and then leaves no finalizer behind. Safe on any thread. */
    public CompletableFuture<?> drain(Duration grace) {
        return binder.drain(grace).thenCompose(drained -> finalizers.drain(grace));
    }
}
