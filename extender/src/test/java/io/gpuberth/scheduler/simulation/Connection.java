package io.gpuberth.scheduler.simulation;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import io.gpuberth.testkit.Keys;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;

/** One replica's way to the API server, on which requests take time and meet faults. */
final class Connection implements Cluster {
    private static final long REQUEST_TIMEOUT = 10_000;

    private final World world;
    private final VirtualLoop loop;
    private final String name;
    private final Runnable crash;
    private final Map<WatchSource, Feed> feeds = new HashMap<>();
    private final Map<String, Runnable> traps = new HashMap<>();
    private final Deque<Integer> refusals = new ArrayDeque<>();
    private String forbiddenVerb = "";
    private int forbiddenRequests;
    private int nextDelay;
    private int latency;
    private UnaryOperator<MetadataPatch> webhook = UnaryOperator.identity();

    Connection(World world, VirtualLoop loop, String name, Runnable crash) {
        this.world = world;
        this.loop = loop;
        this.name = name;
        this.crash = crash;
    }

    Feed feed(WatchSource source) {
        return feeds.get(source);
    }

    void lag(WatchSource source, long millis) {
        Optional.ofNullable(feeds.get(source)).ifPresent(feed -> feed.lag(millis));
    }

    /** Runs the action once, just before the next such request leaves: "get Node", "patch Pod", "bind Pod". */
    void before(String request, Runnable action) {
        traps.put(request, action);
    }

    void delayNext(int millis) {
        nextDelay = millis;
    }

    /** Every request takes this much longer. */
    void setLatency(int millis) {
        latency = millis;
    }

    /** Changes every patch. */
    void mutate(UnaryOperator<MetadataPatch> change) {
        webhook = change;
    }

    /** As RBAC does, for a verb such as "patch status". Empty text allows all again. */
    void forbid(String verb) {
        forbiddenVerb = verb;
    }

    int forbiddenRequests() {
        return forbiddenRequests;
    }

    void refuseNext(int requests, int status) {
        refusals.addAll(Collections.nCopies(requests, status));
    }

    @Override
    public Runnable watch(WatchSource source, Watcher watcher) {
        Feed feed = new Feed(world, loop, name, source, watcher);
        feeds.put(source, feed);
        return feed::listAgain;
    }

    @Override
    public CompletableFuture<Versions> versions(WatchSource source) {
        return world.store.cluster.versions(source);
    }

    @Override
    public CompletableFuture<JsonNode> get(ObjectRef object) {
        return request("get", object, () -> world.store.cluster.get(object));
    }

    @Override
    public CompletableFuture<JsonNode> patch(MetadataPatch patch) {
        return request("patch", patch.target(), () -> world.store.cluster.patch(mutated(patch)));
    }

    @Override
    public CompletableFuture<JsonNode> patchStatus(ObjectRef object, JsonNode mergePatch) {
        return request("patch status", object, () -> world.store.cluster.patchStatus(object, mergePatch));
    }

    @Override
    public CompletableFuture<JsonNode> create(ObjectRef object, JsonNode manifest) {
        return request("create", object, () -> world.store.cluster.create(object, manifest));
    }

    @Override
    public CompletableFuture<?> delete(ObjectRef object, String uid) {
        return request(
                "delete", object, () -> world.store.cluster.delete(object, uid).thenApply(JsonNode.class::cast));
    }

    @Override
    public CompletableFuture<Boolean> evict(ObjectRef pod, String uid, boolean dryRun) {
        return request(
                        dryRun ? "try to evict" : "evict",
                        pod,
                        () -> CompletableFuture.completedFuture(
                                BooleanNode.valueOf(world.evictions.evict(pod, uid, dryRun))))
                .thenApply(JsonNode::asBoolean);
    }

    private MetadataPatch mutated(MetadataPatch patch) {
        if (!patch.annotations().containsKey(Keys.INTENT) || !world.dice.strikes(Fault.MUTATING_WEBHOOK)) {
            return webhook.apply(patch);
        }
        world.time.note("  a webhook changes the write");
        return world.dice.chance(0.5)
                ? patch.annotate(Map.of()).remove(Set.of(Keys.INTENT))
                : MetadataPatch.of(patch.target(), patch.uid()).annotate(patch.annotations());
    }

    @Override
    public CompletableFuture<?> bind(MetadataPatch pod, String node) {
        return request(
                "bind", pod.target(), () -> world.store.cluster.bind(pod, node).thenApply(JsonNode.class::cast));
    }

    @Override
    public CompletableFuture<?> record(Event event) {
        return world.store.cluster.record(event);
    }

    @Override
    public void close() {
        loop.kill();
    }

    private CompletableFuture<JsonNode> request(
            String verb, ObjectRef target, Supplier<CompletableFuture<JsonNode>> call) {
        CompletableFuture<JsonNode> reply = new CompletableFuture<>();
        Runnable send = () -> send(verb, target, call, reply);
        Optional.ofNullable(traps.remove(verb + " " + target.kind())).ifPresent(Runnable::run);
        if (world.dice.chance(0.5)) {
            maybeStop();
            loop.execute(send);
        } else {
            loop.execute(() -> {
                send.run();
                maybeStop();
            });
        }
        return reply;
    }

    private void maybeStop() {
        if (world.dice.strikes(Fault.CRASH)) {
            crash.run();
        } else if (world.dice.strikes(Fault.PAUSE)) {
            int millis = world.dice.delay();
            world.time.note("{} pauses for {} ms", name, millis);
            loop.pause(millis);
        }
    }

    private void send(
            String verb,
            ObjectRef target,
            Supplier<CompletableFuture<JsonNode>> call,
            CompletableFuture<JsonNode> reply) {
        Dice dice = world.dice;
        Timeline time = world.time;
        if (verb.equals(forbiddenVerb)) {
            forbiddenRequests++;
            loop.schedule(
                    Duration.ofMillis(2),
                    () -> reply.completeExceptionally(new ApiException(403, "User cannot " + verb)));
        } else if (!refusals.isEmpty() || dice.strikes(Fault.THROTTLED)) {
            int status = refusals.isEmpty() ? 429 : refusals.remove();
            time.note("{} {} {}: {}", name, verb, target, status);
            fail(reply, 2, status);
        } else if (dice.strikes(Fault.LOST_REQUEST)) {
            time.note("{} {} {}: request lost", name, verb, target);
            fail(reply, Math.min(REQUEST_TIMEOUT, dice.delay()), ApiException.NO_REPLY);
        } else {
            int travel =
                    latency + nextDelay + (dice.strikes(Fault.DELAYED_REQUEST) ? dice.delay() : dice.between(1, 5));
            nextDelay = 0;
            if (travel > REQUEST_TIMEOUT) {
                fail(reply, REQUEST_TIMEOUT, ApiException.NO_REPLY);
            }
            world.expectUntil(travel);
            time.after(travel, () -> {
                time.note("{} {} {}, sent {} ms ago", name, verb, target, travel);
                answer(call.get(), reply);
            });
        }
    }

    private void answer(CompletableFuture<JsonNode> outcome, CompletableFuture<JsonNode> reply) {
        int status = outcome.handle((done, failure) ->
                        failure == null ? 200 : ApiException.of(failure).status())
                .join();
        if (world.dice.strikes(Fault.LOST_REPLY)) {
            world.time.note("  {}, and the reply is lost", status);
            fail(reply, Math.min(REQUEST_TIMEOUT, world.dice.delay()), ApiException.NO_REPLY);
        } else if (status == 200) {
            loop.schedule(Duration.ofMillis(world.dice.between(1, 5)), () -> reply.complete(outcome.join()));
        } else {
            world.time.note("  {}", status);
            fail(reply, world.dice.between(1, 5), status);
        }
    }

    private void fail(CompletableFuture<JsonNode> reply, long millis, int status) {
        loop.schedule(
                Duration.ofMillis(millis),
                () -> reply.completeExceptionally(new ApiException(status, "status " + status)));
    }
}
