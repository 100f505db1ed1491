package io.gpuberth.scheduler.simulation;

import io.gpuberth.device.Vendors;
import io.gpuberth.device.gpushare.GpuShareVendor;
import io.gpuberth.device.hami.Declarations;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.upkeep.RoomOptions;
import io.gpuberth.server.ReplicaOptions;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** An API server, kubelets and replicas on one timeline. With no faults allowed, it is a stage for scripted tests. */
final class World {
    static final Vendors VENDORS = new Vendors(Stream.concat(
                    Declarations.vendors(Json.object().path("none")).stream()
                            .filter(vendor -> Set.of("biren", "nvidia").contains(vendor.name())),
                    Stream.of(new GpuShareVendor(NvidiaResources::includes)))
            .toList());
    static final long SCHEDULER_TIMEOUT = 30_000;
    static final long AUDIT_INTERVAL = 40_000;
    static final RoomOptions ROOM = new RoomOptions(true, false, Duration.ofMinutes(1), Duration.ofMinutes(10), 3);
    static final ReplicaOptions TUNING = options(ServedScope.WHOLE_CLUSTER, true);

    final Timeline time = new Timeline();
    final Store store = new Store();
    final List<Instance> replicas = new ArrayList<>();
    final Dice dice;
    final Evictions evictions = new Evictions(this);

    /** For the replicas that start from now on. */
    ReplicaOptions options = TUNING;

    private final Map<String, Kubelet> kubelets = new HashMap<>();
    private int started;
    private long lastExpected;

    World(long seed) {
        this.dice = new Dice(seed);
        time.every(10_000, store.cluster::heartbeat);
        store.observePods((before, pod) -> {
            time.note("  {}", new RunSummary(pod));
            if (Store.nodeOf(before).isEmpty() && Store.phase(pod).equals("Pending")) {
                Optional.ofNullable(kubelets.get(Store.nodeOf(pod))).ifPresent(kubelet -> kubelet.arrive(pod));
            }
        });
    }

    static ReplicaOptions options(ServedScope scope, boolean advertiseShares) {
        return new ReplicaOptions(
                new Policies(Strategy.BINPACK, Strategy.BINPACK),
                Duration.ofMillis(SCHEDULER_TIMEOUT),
                Duration.ofSeconds(30),
                Duration.ofMillis(AUDIT_INTERVAL),
                scope,
                advertiseShares,
                true,
                "",
                ROOM);
    }

    static ReplicaOptions withRoom(RoomOptions room) {
        return new ReplicaOptions(
                TUNING.policies(),
                TUNING.schedulerTimeout(),
                TUNING.staleAfter(),
                TUNING.auditInterval(),
                TUNING.scope(),
                TUNING.advertiseShares(),
                TUNING.blockScaleDown(),
                "",
                room);
    }

    JsonNode addNode(NodeFixture fixture) {
        JsonNode node = store.create(fixture.build());
        kubelets.computeIfAbsent(Manifests.name(node), name -> new Kubelet(this, name));
        return node;
    }

    Kubelet kubelet(String node) {
        return kubelets.get(node);
    }

    Instance startReplica() {
        Instance instance = new Instance(this, "replica-" + ++started);
        time.note("{} starts", instance.name);
        replicas.add(instance);
        return instance;
    }

    /** Another takes its place after a while, as in a Deployment. */
    void crash(Instance instance) {
        if (replicas.remove(instance)) {
            time.note("{} crashes", instance.name);
            instance.loop.kill();
            later(dice.delay(), this::startReplica);
        }
    }

    /** Schedules something that a run must not end without. */
    void later(long millis, Runnable action) {
        expectUntil(millis);
        time.after(millis, action);
    }

    void expectUntil(long millis) {
        lastExpected = Math.max(lastExpected, time.now() + millis);
    }

    boolean expectsMore() {
        return lastExpected > time.now();
    }

    private record RunSummary(JsonNode pod) {
        @Override
        public String toString() {
            String record = Store.annotation(pod, Keys.RECORD);
            return Store.ref(pod) + " " + Store.uid(pod) + " at " + ObjectRef.version(pod) + ": " + Store.phase(pod)
                    + (pod.path("status").has("startTime") ? ", reported" : "")
                    + (pod.path("metadata").has("deletionTimestamp") ? ", deleting" : "")
                    + (Store.hasFinalizers(pod) ? ", finalizer" : "")
                    + (Store.nodeOf(pod).isEmpty() ? "" : ", on " + Store.nodeOf(pod))
                    + (record.isEmpty() ? "" : " " + Json.parse(record).findValuesAsString("id"))
                    + (Store.annotation(pod, Keys.INTENT).isEmpty()
                            ? ""
                            : ", intent " + Store.annotation(pod, Keys.INTENT));
        }
    }
}
