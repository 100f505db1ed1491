package io.gpuberth.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.device.gpushare.GpuShareVendor;
import io.gpuberth.device.hami.Declarations;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.extender.VerbResponse;
import io.gpuberth.scheduler.upkeep.RoomOptions;
import io.gpuberth.server.Replica;
import io.gpuberth.server.ReplicaOptions;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A replica on the caller's thread and a clock of its own, so that whatever it throws reaches the fuzzer. */
public final class Bench implements EventLoop {
    static final Vendors VENDORS = vendors(Json.MAPPER.missingNode(), Json.MAPPER.missingNode());
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final Duration NEVER = Duration.ofDays(1);

    private record Task(long due, long order, Runnable action) {}

    private final PriorityQueue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::due).thenComparingLong(Task::order));
    private final MemoryCluster cluster = new MemoryCluster(true);
    private final Replica replica;
    private long nanos;
    private long order;

    public Bench(List<? extends JsonNode> objects) {
        objects.forEach(cluster::put);
        Strategy policy = Strategy.named("least-waste").orElseThrow();
        ReplicaOptions options = new ReplicaOptions(
                new Policies(policy, policy),
                TIMEOUT,
                NEVER,
                NEVER,
                ServedScope.WHOLE_CLUSTER,
                true,
                true,
                "",
                new RoomOptions(true, false, NEVER, NEVER, 1));
        replica = Replica.start(cluster, this, VENDORS, options, Telemetry.NONE, new SplittableRandom(1));
        pass(TIMEOUT);
    }

    static Vendors vendors(JsonNode declared, JsonNode amdModels) {
        List<Vendor> all = new ArrayList<>(Declarations.vendors(declared));
        all.add(new GpuShareVendor(NvidiaResources::includes));
        all.add(new AmdVendor(amdModels, Optional.empty()));
        return new Vendors(all);
    }

    /** Sends the body to every verb. Each must answer, in JSON. */
    void call(byte[] body) {
        read(replica.verbs().filter(body));
        read(replica.verbs().prioritize(body));
        read(replica.verbs().prioritizeCpuPods(body));
        read(replica.verbs().preempt(body));
        bind(body);
    }

    public JsonNode preempt(byte[] body) {
        return read(replica.verbs().preempt(body));
    }

    /** Creates the pod, and takes it through filter, prioritize and bind as a scheduler would. */
    void schedule(JsonNode manifest) {
        JsonNode pod = cluster.put(manifest);
        pass(Duration.ZERO);
        ObjectNode request = Json.object().set("Pod", pod);
        replica.cache()
                .views()
                .forEach(node -> request.withArrayProperty("NodeNames").add(node.name()));
        byte[] body = Json.MAPPER.writeValueAsBytes(request);
        JsonNode passed = read(replica.verbs().filter(body)).path("NodeNames");
        read(replica.verbs().prioritize(body));
        // Bind checks the fit itself, so it is also given the pods that filter refused.
        JsonNode nodes = passed.isEmpty() ? request.path("NodeNames") : passed;
        bind(Json.MAPPER.writeValueAsBytes(Json.object()
                .put("PodNamespace", Json.text(pod.at("/metadata/namespace")))
                .put("PodName", Json.text(pod.at("/metadata/name")))
                .put("PodUID", Json.text(pod.at("/metadata/uid")))
                .put("Node", Json.text(nodes.path(0)))));
    }

    private void bind(byte[] body) {
        CompletableFuture<VerbResponse> reply = replica.verbs().bind(body);
        pass(TIMEOUT.plusSeconds(1));
        if (!reply.isDone()) {
            throw new AssertionError("bind never answered");
        }
        read(reply.join());
    }

    private static JsonNode read(VerbResponse reply) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try {
            reply.writeTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Json.MAPPER.readTree(out.toString(UTF_8));
    }

    private void pass(Duration time) {
        long end = nanos + time.toNanos();
        while (!tasks.isEmpty() && tasks.peek().due() <= end) {
            Task task = tasks.poll();
            nanos = Math.max(nanos, task.due());
            try {
                task.action().run();
            } catch (BadInput e) {
                throw new AssertionError("one bad object broke off a task of the loop", e);
            }
        }
        nanos = end;
    }

    @Override
    public void execute(Runnable task) {
        schedule(Duration.ZERO, task);
    }

    @Override
    public Runnable schedule(Duration delay, Runnable action) {
        Task task = new Task(nanos + delay.toNanos(), order++, action);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    @Override
    public long nanos() {
        return nanos;
    }

    @Override
    public Instant now() {
        return Instant.EPOCH.plusNanos(nanos);
    }
}
