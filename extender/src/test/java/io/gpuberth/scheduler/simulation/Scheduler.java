package io.gpuberth.scheduler.simulation;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Stands in for kube-scheduler, at its least helpful: it checks no totals of its own, and a refused pod sleeps for 5
 * minutes unless one of its annotations changes.
 */
final class Scheduler {
    private static final long SLEEP = 300_000;

    private final World world;
    private final Store store;
    private final Map<String, Runnable> wakersByUid = new HashMap<>();

    Scheduler(World world) {
        this.world = world;
        this.store = world.store;
    }

    void start() {
        store.observePods((before, pod) -> {
            if (before.isMissingNode()) {
                world.later(world.dice.between(1, 5), () -> cycle(pod, 1_000));
            } else if (wakersByUid.containsKey(Store.uid(pod))
                    && !before.path("metadata")
                            .path("annotations")
                            .equals(pod.path("metadata").path("annotations"))) {
                wakersByUid.remove(Store.uid(pod)).run();
            }
        });
    }

    private void cycle(JsonNode queued, long backoff) {
        JsonNode pod = store.current(queued).orElse(null);
        if (pod == null || !Store.nodeOf(pod).isEmpty() || pod.path("metadata").has("deletionTimestamp")) {
            return;
        }
        List<Instance> running =
                world.replicas.stream().filter(each -> each.loop.isRunning()).toList();
        List<String> nodes =
                store.nodes().stream().map(node -> Store.ref(node).name()).toList();
        if (running.isEmpty() || nodes.isEmpty()) {
            retry(pod, backoff, "nothing to ask");
            return;
        }
        Instance asked = world.dice.oneOf(running);
        JsonNode reply = asked.filter(pod, nodes);
        List<String> passed =
                reply.path("NodeNames").valueStream().map(JsonNode::asString).toList();
        world.time.note("{} filters {}: {}", asked.name, Store.ref(pod), passed);
        if (!reply.path("Error").asString().isEmpty()) {
            retry(pod, backoff, reply.path("Error").asString());
        } else if (passed.isEmpty()) {
            sleep(pod, backoff, reply);
        } else {
            // Mostly the first, so that binds contend as under a packing policy.
            String node = world.dice.chance(0.6) ? passed.get(0) : world.dice.oneOf(passed);
            bind(pod, node, backoff);
        }
    }

    private void bind(JsonNode pod, String node, long backoff) {
        Instance asked = world.dice.oneOf(world.replicas);
        CompletableFuture<String> call = new CompletableFuture<>();
        world.time.note("{} is to bind {} to {}", asked.name, Store.ref(pod), node);
        asked.loop.after(asked.bind(pod, node), call::complete, call::completeExceptionally);
        world.time.after(
                world.dice.strikes(Fault.HANG_UP) ? world.dice.between(1, 500) : World.SCHEDULER_TIMEOUT,
                () -> call.complete("no answer"));
        call.whenComplete((error, failure) -> world.later(0, () -> {
                    if (!"".equals(error)) {
                        retry(pod, backoff, String.valueOf(error));
                    } else if (store.current(pod)
                            .filter(now -> !Store.nodeOf(now).equals(node))
                            .isPresent()) {
                        throw new AssertionError("bind reported success, but " + Store.ref(pod) + " is not on " + node);
                    }
                }))
                .getNow("");
    }

    private void retry(JsonNode pod, long backoff, String error) {
        world.time.note("the scheduler will retry {}: {}", Store.ref(pod), error);
        writeCondition(pod, "SchedulerError", error);
        world.later(backoff, () -> cycle(pod, Math.min(10_000, 2 * backoff)));
    }

    private void sleep(JsonNode pod, long backoff, JsonNode reply) {
        writeCondition(
                pod,
                "Unschedulable",
                Stream.of("FailedNodes", "FailedAndUnresolvableNodes")
                        .flatMap(field -> reply.path(field).valueStream())
                        .map(JsonNode::asString)
                        .collect(Collectors.joining(", ")));
        Runnable wake = () -> world.later(backoff, () -> cycle(pod, Math.min(10_000, 2 * backoff)));
        wakersByUid.put(Store.uid(pod), wake);
        world.time.after(SLEEP, () -> {
            if (wakersByUid.remove(Store.uid(pod), wake)) {
                wake.run();
            }
        });
    }

    private void writeCondition(JsonNode pod, String reason, String message) {
        world.later(
                world.dice.between(1, 30),
                () -> store.edit(
                        pod,
                        it -> it.withObjectProperty("status")
                                .putArray("conditions")
                                .addObject()
                                .put("type", "PodScheduled")
                                .put("reason", reason)
                                .put("message", message)));
    }
}
