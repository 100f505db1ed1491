package io.gpuberth.scheduler.simulation;

import io.gpuberth.input.YamlFile;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.PodFixture;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** For tests that inject one chosen fault at one chosen step, on the simulation's world. */
@ExtendWith(Silence.class)
abstract class Scripted {
    final World world = new World(0);
    final Store store = world.store;
    final Timeline time = world.time;

    Instance ready() {
        Instance replica = world.startReplica();
        do {
            time.run(100);
        } while (replica.cache().watches().unready().isPresent());
        return replica;
    }

    JsonNode add(PodFixture pod) {
        return add("default", pod);
    }

    JsonNode add(String namespace, PodFixture pod) {
        ObjectNode built = pod.build();
        built.withObjectProperty("metadata").put("namespace", namespace);
        return store.create(built);
    }

    /** A gpushare pod that runs on that card. */
    JsonNode running(PodFixture placed) {
        ObjectNode pod = placed.annotate(Keys.SHARE_ASSIGNED, "true").build();
        pod.putObject("status").put("phase", "Running");
        return store.create(pod);
    }

    JsonNode now(JsonNode object) {
        return store.current(object).orElseThrow();
    }

    String nodeOf(JsonNode pod) {
        return Store.nodeOf(now(pod));
    }

    String annotation(JsonNode object, String key) {
        return Store.annotation(now(object), key);
    }

    /** The one node's reason for refusing the pod, or empty text if it passes. */
    String refusal(Instance replica, JsonNode pod, String node) {
        JsonNode reply = replica.filter(now(pod), List.of(node));
        return reply.path("Error").asString() + String.join("", reply.findValuesAsString(node));
    }

    /** What a bind says once it has ended. */
    String outcome(CompletableFuture<String> bind) {
        for (int waited = 0; !bind.isDone() && waited < World.SCHEDULER_TIMEOUT; waited += 10) {
            time.run(10);
        }
        return bind.getNow("no answer within the scheduler's timeout");
    }

    /** Empty when no leftover remains, every view equals a fresh one, and every pod that fits is bound. */
    Optional<String> unsettled() {
        return new Checks(world).unsettled();
    }

    /** The nodes that filter passes. The loop then runs, as it would before the scheduler's next call. */
    List<String> passing(Instance replica, JsonNode pod, String... nodes) {
        JsonNode reply = replica.filter(now(pod), List.of(nodes));
        time.run(10);
        return reply.path("NodeNames").valueStream().map(JsonNode::asString).toList();
    }

    /** Creates any object from YAML. */
    JsonNode apply(String yaml) {
        return store.cluster.put(YamlFile.parse(yaml).get(0));
    }

    void markUnschedulable(JsonNode pod, String message) {
        store.edit(
                pod,
                it -> it.withObjectProperty("status")
                        .putArray("conditions")
                        .addObject()
                        .put("type", "PodScheduled")
                        .put("reason", "Unschedulable")
                        .put("message", message));
    }

    static PodFixture nvidia(String name, int mebibytes) {
        return PodFixture.pod(name, Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, mebibytes);
    }
}
