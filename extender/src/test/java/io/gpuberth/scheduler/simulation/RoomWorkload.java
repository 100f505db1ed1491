package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A cluster that is filled in calm, and then has room made in it under faults: by preemption, or by a move. Pods of the
 * lowest priority keep trying to slip into that room. It judges by the pods' records and plain sums, not by Berth's code.
 */
final class RoomWorkload {
    private static final int URGENT = 100;
    private static final int CARD = 16;
    /** With these, a replica can bind for a while without knowing of a move. */
    private static final Set<Fault> HIDE_A_MOVE = EnumSet.of(
            Fault.WATCH_LAG,
            Fault.LOST_EVENT,
            Fault.LATE_EVENT,
            Fault.EXPIRED_WATCH,
            Fault.PAUSE,
            Fault.DELAYED_REQUEST);

    private final World world;
    private final Store store;
    private final Dice dice;
    private final boolean nvidia;
    private final Map<String, Integer> cardsByNode = new TreeMap<>();
    private final List<JsonNode> urgent = new ArrayList<>();
    private final List<RoomPlan> plans = new ArrayList<>();
    private RoomPlan move;
    private boolean asGroup;

    RoomWorkload(World world) {
        this.world = world;
        this.store = world.store;
        this.dice = world.dice;
        this.nvidia = dice.chance(0.5);
    }

    void fill() {
        for (int i = dice.between(1, 2); i > 0; i--) {
            String name = "node-" + i;
            int cards = dice.between(1, 2);
            cardsByNode.put(name, cards);
            world.addNode(
                    nvidia ? NodeFixture.nvidia(name, cards, CARD * 1_000) : NodeFixture.gpushare(name, cards, CARD));
        }
        int cards = cardsByNode.values().stream().mapToInt(Integer::intValue).sum();
        for (int i = dice.between(cards, 2 * cards + 1); i > 0; i--) {
            ObjectNode pod = pod("tenant-" + i, 1, dice.between(3, 10), dice.between(1, 3));
            pod.withObjectProperty("spec").put("preemptionPolicy", "Never");
            pod.withObject("/metadata/labels").put("app", dice.oneOf(List.of("free", "free", "guarded")));
            world.later(100 + 200L * i, () -> store.create(pod));
        }
        world.evictions.setBudget("guarded", dice.between(0, 1));
        world.evictions.gracePeriod = dice.between(1, 5_000);
        world.time.run(4_000);
        store.pods().stream().filter(pod -> Store.nodeOf(pod).isEmpty()).forEach(store::forceDelete);
    }

    void start() {
        store.observePods(this::check);
        if (!dice.chance(0.4) || !startMove()) {
            asGroup = dice.chance(0.25);
            for (int i = asGroup ? 2 : dice.between(1, 2); i > 0; i--) {
                ObjectNode pod = pod("urgent-" + i, nvidia && dice.chance(0.25) ? 2 : 1, dice.between(8, CARD), URGENT);
                if (asGroup) {
                    Store.annotations(pod).put("gpuberth.io/group", "urgent").put("gpuberth.io/group-size", "2");
                }
                urgent.add(pod);
                world.later(dice.between(0, 1_500), () -> store.create(pod));
            }
        }
        for (int i = dice.between(0, 2); i > 0; i--) {
            ObjectNode pod = pod("intruder-" + i, 1, dice.between(2, 10), 0);
            world.later(dice.between(move == null ? 0 : 500, SimulatedWorkload.SPAN), () -> store.create(pod));
        }
    }

    /** The first thing that has yet to come to rest; empty when all has. */
    Optional<String> unsettled() {
        for (JsonNode pod : urgent) {
            if (store.current(pod).map(Store::nodeOf).orElse("").isEmpty()) {
                if (plans.stream()
                        .anyMatch(plan -> plan.uid().equals(Store.uid(pod))
                                && !evictedBy(plan).isEmpty()
                                && plans.stream()
                                        .noneMatch(other -> !other.uid().equals(plan.uid())
                                                && other.victimUids().containsAll(evictedBy(plan))))) {
                    return Optional.of("pods were evicted for " + Store.ref(pod) + ", which is not bound");
                }
                if (asGroup && !world.evictions.evicted.isEmpty()) {
                    return Optional.of("pods were evicted for a group that has not started whole");
                }
                if (!asGroup && cardsByNode.keySet().stream().anyMatch(node -> couldPreempt(pod, node))) {
                    return Optional.of(Store.ref(pod) + " could preempt, and is not bound");
                }
            }
        }
        return Stream.concat(store.nodes().stream(), store.pods().stream())
                .filter(each -> !Store.annotation(each, RoomPlan.KEY).isEmpty())
                .map(each -> Store.ref(each) + " still has a plan")
                .findFirst();
    }

    private void check(JsonNode before, JsonNode pod) {
        RoomPlan.of(World.VENDORS.facts().pod(pod))
                .filter(plan -> !plans.contains(plan))
                .ifPresent(plans::add);
        if (world.evictions.evicted.contains(before)) {
            assertThat(plans)
                    .as("plans that name the evicted %s", Store.ref(pod))
                    .anyMatch(plan -> plan.victimUids().contains(Store.uid(pod)));
            assertThat(priority(pod)).as("the priority of a victim").isLessThan(URGENT);
        }
        if (!Store.nodeOf(before).isEmpty() || Store.nodeOf(pod).isEmpty()) {
            return;
        }
        if (urgent.size() == 1 && priority(pod) == URGENT) {
            for (JsonNode victim : world.evictions.evicted) {
                List<JsonNode> ifSpared = Stream.concat(
                                running(Store.nodeOf(pod)).stream().filter(other -> priority(other) < URGENT),
                                Stream.of(victim))
                        .toList();
                assertThat(Store.nodeOf(victim).equals(Store.nodeOf(pod)) && !fits(pod, Store.nodeOf(pod), ifSpared))
                        .as("%s had to go", Store.ref(victim))
                        .isTrue();
            }
        }
        if (move != null
                && move.victims()
                        .get(0)
                        .replacement()
                        .matches(World.VENDORS.facts().pod(pod))) {
            RoomPlan.Replacement planned = move.victims().get(0).replacement();
            if (!Store.annotation(store.node(move.node()).orElseThrow(), RoomPlan.KEY)
                    .isEmpty()) {
                assertThat(Store.nodeOf(pod)).as("the replacement's node").isNotEqualTo(move.node());
            }
            if (Collections.disjoint(dice.struck(), HIDE_A_MOVE)) {
                assertThat(Store.nodeOf(pod) + devices(pod))
                        .as("the replacement's place")
                        .isEqualTo(planned.node() + planned.devices());
            }
        }
    }

    /** Plans to move the first pod that fits on another node, as {@code berth defrag --apply} would. */
    private boolean startMove() {
        for (JsonNode pod : store.pods()) {
            for (String target : cardsByNode.keySet()) {
                List<String> cards = cardsWithRoom(pod, target, running(target));
                if (!Store.nodeOf(pod).isEmpty() && !target.equals(Store.nodeOf(pod)) && !cards.isEmpty()) {
                    store.edit(
                            pod,
                            it -> it.withArray("/metadata/ownerReferences")
                                    .addObject()
                                    .put("kind", "ReplicaSet")
                                    .put("name", "set")
                                    .put("uid", "set")
                                    .put("controller", true));
                    JsonNode source = store.node(Store.nodeOf(pod)).orElseThrow();
                    PodFacts facts = World.VENDORS.facts().pod(pod);
                    RoomPlan.Victim victim = new RoomPlan.Victim(
                            RoomPlan.PodIdentity.of(facts),
                            new RoomPlan.Replacement(
                                    "set", facts.created(), List.of(), target, List.of(dice.oneOf(cards))));
                    move = RoomPlan.moves(
                            World.VENDORS.facts().node(source),
                            RoomPlan.PlanCause.DEFRAG,
                            null,
                            List.of(victim),
                            VirtualLoop.EPOCH);
                    plans.add(move);
                    store.edit(source, it -> Store.annotations(it).put(RoomPlan.KEY, move.text()));
                    return true;
                }
            }
        }
        return false;
    }

    private Set<String> evictedBy(RoomPlan plan) {
        return world.evictions.evicted.stream()
                .map(Store::uid)
                .filter(plan.victimUids()::contains)
                .collect(Collectors.toSet());
    }

    /** With at most one disruption allowed, at most one guarded pod can go. */
    private boolean couldPreempt(JsonNode pod, String node) {
        List<JsonNode> staying = running(node).stream()
                .filter(other ->
                        priority(other) == URGENT || Evictions.app(other).equals("guarded"))
                .toList();
        return fits(pod, node, staying)
                || (world.evictions.disruptionsAllowed("guarded") > 0
                        && staying.stream()
                                .filter(other -> priority(other) < URGENT)
                                .anyMatch(gone -> fits(
                                        pod,
                                        node,
                                        staying.stream()
                                                .filter(other -> !other.equals(gone))
                                                .toList())));
    }

    private boolean fits(JsonNode pod, String node, List<JsonNode> others) {
        return cardsWithRoom(pod, node, others).size() >= limit(pod, Keys.NVIDIA, 1);
    }

    private List<String> cardsWithRoom(JsonNode pod, String node, List<JsonNode> others) {
        return IntStream.range(0, cardsByNode.get(node))
                .mapToObj(card -> nvidia ? "GPU-" + node + "-" + card : "" + card)
                .filter(card -> size(pod)
                                + others.stream()
                                        .filter(other -> devices(other).contains(card))
                                        .mapToInt(this::size)
                                        .sum()
                        <= CARD)
                .toList();
    }

    private List<JsonNode> running(String node) {
        return store.pods().stream()
                .filter(pod ->
                        Store.nodeOf(pod).equals(node) && !pod.path("metadata").has("deletionTimestamp"))
                .toList();
    }

    private ObjectNode pod(String name, int cards, int size, int priority) {
        PodFixture pod = nvidia
                ? PodFixture.pod(name, Keys.NVIDIA, cards).limit(Keys.NVIDIA_MEMORY, size * 1_000)
                : PodFixture.pod(name, Keys.GPU_MEM, size);
        return pod.spec("priority", priority).build();
    }

    private int size(JsonNode pod) {
        return nvidia ? limit(pod, Keys.NVIDIA_MEMORY, 0) / 1_000 : limit(pod, Keys.GPU_MEM, 0);
    }

    private static int limit(JsonNode pod, String resource, int absent) {
        return pod.at("/spec/containers/0/resources/limits").path(resource).asInt(absent);
    }

    private static int priority(JsonNode pod) {
        return pod.at("/spec/priority").asInt(0);
    }

    private static List<String> devices(JsonNode pod) {
        return Json.parse(Store.annotation(pod, Keys.RECORD)).findValuesAsString("id");
    }
}
