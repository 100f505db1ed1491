package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.MoveConsent;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.model.Allocation;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.evaluate.MovePlan;
import io.gpuberth.scheduler.upkeep.PlanEvents;
import io.gpuberth.scheduler.upkeep.RoomOptions;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Nodes a and b have one card of 16 each, with a pod of 6 on it. A pod of 16 fits neither until one has moved. */
class MovesTest extends Scripted {
    private static final RoomOptions AUTOMATIC =
            new RoomOptions(true, true, Duration.ofMinutes(1), Duration.ofMinutes(10), 3);

    private final Evictions evictions = world.evictions;

    @Test
    void aReplicaThatHasYetToHearOfAMoveDoesNotBindTheReplacementWhereThePodWas() {
        JsonNode moved = twoNodes("a", "b", "").get(0);
        ready();
        Instance behind = ready();
        behind.connection.lag(WatchSource.NODES, 20_000);
        planMove(moved, "b");
        time.run(6_000);

        JsonNode replacement = store.pod("default", "on-a-again").orElseThrow();
        assertThat(outcome(behind.bind(replacement, "a"))).contains("being moved off the node");
    }

    @Test
    void theRoomAtTheTargetIsKeptUntilTheReplacementHasIt() {
        planMove(twoNodes("a", "b", "true").get(0), "b");
        Instance replica = ready();
        JsonNode intruder = add(pod("intruder", Keys.GPU_MEM, 8));
        time.run(6_000);

        JsonNode replacement = store.pod("default", "on-a-again").orElseThrow();
        assertThat(refusal(replica, intruder, "b")).contains("kept for a pod");
        assertThat(passing(replica, replacement, "a", "b")).containsExactly("b");
        assertThat(outcome(replica.bind(replacement, "b"))).isEmpty();
        time.run(2_000);
        assertThat(annotation(store.node("a").orElseThrow(), RoomPlan.KEY)).isEmpty();
    }

    @Test
    void theQuotaThatAMovedPodFreesIsKeptForItsReplacement() {
        Stream.of("a", "b").forEach(node -> world.addNode(NodeFixture.nvidia(node, 2, 16_000)));
        store.create(SimulatedWorkload.quota("default", 8_000));
        Instance replica = ready();
        JsonNode moved = add(nvidia("web", 6_000));
        assertThat(outcome(replica.bind(moved, "a"))).isEmpty();
        JsonNode backlog = add(nvidia("backlog", 6_000));
        JsonNode modest = add(nvidia("modest", 2_000));
        time.run(2_000);
        record(controlled(moved, "web"), "b", "GPU-b-0", RoomPlan.PlanCause.DEFRAG);
        time.run(100);
        assertThat(passing(replica, modest, "a"))
                .as("the pod is not charged twice")
                .containsExactly("a");

        time.run(6_000);

        assertThat(store.current(moved)).isEmpty();
        assertThat(refusal(replica, backlog, "a")).contains("quota");
        List<String> duringTheBind = new ArrayList<>();
        replica.connection.before("bind Pod", () -> duringTheBind.addAll(passing(replica, modest, "a")));
        assertThat(outcome(replica.bind(store.pod("default", "web-again").orElseThrow(), "b")))
                .isEmpty();
        assertThat(duringTheBind).as("nor is its replacement").containsExactly("a");
    }

    @Test
    void aSiblingThatWaitedForTheQuotaCountsAsTheReplacement() {
        Stream.of("a", "b").forEach(node -> world.addNode(NodeFixture.nvidia(node, 2, 16_000)));
        store.create(SimulatedWorkload.quota("default", 8_000));
        Instance replica = ready();
        JsonNode moved = controlled(add(nvidia("web", 6_000)), "web");
        JsonNode sibling = controlled(add(nvidia("sibling", 6_000)), "web");
        assertThat(outcome(replica.bind(moved, "a"))).isEmpty();
        time.run(2_000);
        RoomPlan.Victim victim = new MovePlan.PodMove(World.VENDORS.pod(now(moved)), "a", "b", Allocation.NONE)
                .victim(store.pods().stream().map(World.VENDORS.facts()::pod));
        record("a", victim, RoomPlan.PlanCause.DEFRAG);
        time.run(6_000);

        assertThat(outcome(replica.bind(sibling, "b"))).isEmpty();
        time.run(5_000);

        assertThat(annotation(store.node("a").orElseThrow(), RoomPlan.KEY)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "filled, no longer fits on node b",
        "cordoned, may no longer run on node b",
        "opted out, has opted out",
        "guarded, a disruption budget protects"
    })
    void aMoveThatHasCeasedToBeRightIsGivenUpWithItsReason(String change, String reason) {
        JsonNode moved = twoNodes("a", "b", "true").get(0);
        planMove(moved, "b");
        switch (change) {
            case "filled" -> running(placedByGpushare("filler", "b", 0, 8));
            case "cordoned" ->
                store.edit(
                        store.node("b").orElseThrow(),
                        it -> it.withObjectProperty("spec").put("unschedulable", true));
            case "opted out" -> store.edit(moved, it -> Store.annotations(it).put(MoveConsent.KEY, "false"));
            default -> evictions.setBudget("on-a", 0);
        }
        ready();
        time.run(130_000);

        assertThat(evictions.evicted).isEmpty();
        assertThat(annotation(store.node("a").orElseThrow(), RoomPlan.KEY)).isEmpty();
        assertThat(store.cluster.events())
                .anyMatch(event -> event.reason().equals(PlanEvents.ABANDONED)
                        && event.message().contains(reason));
    }

    @Test
    void aReplicaThatStartsOnceThePodHasGoneStillSendsItsReplacementToTheTarget() {
        world.addNode(NodeFixture.gpushare("idle", 1, 16));
        planMove(twoNodes("a", "b", "").get(0), "b");
        Instance first = ready();
        time.run(6_000);
        first.loop.kill();
        Instance second = ready();

        assertThat(passing(second, store.pod("default", "on-a-again").orElseThrow(), "a", "b", "idle"))
                .containsExactly("b");
        assertThat(refusal(second, add(pod("intruder", Keys.GPU_MEM, 8)), "b")).contains("kept for a pod");
    }

    @Test
    void movesThatLeftTheWaitingPodNoRoomEndSoon() {
        JsonNode moved = twoNodes("a", "b", "").get(0);
        JsonNode node = store.node("a").orElseThrow();
        running(placedByGpushare("stays", "a", 0, 6));
        RoomPlan.Victim gone = new RoomPlan.Victim(
                RoomPlan.PodIdentity.of(World.VENDORS.facts().pod(moved)), null);
        PodFacts waiting = World.VENDORS.facts().pod(add(pod("wide", Keys.GPU_MEM, 16)));
        String plan = RoomPlan.moves(
                        World.VENDORS.facts().node(node),
                        RoomPlan.PlanCause.DEFRAG,
                        waiting,
                        List.of(gone),
                        VirtualLoop.EPOCH)
                .text();
        store.edit(node, it -> Store.annotations(it).put(RoomPlan.KEY, plan));
        store.forceDelete(moved);
        ready();
        time.run(10_000);

        assertThat(annotation(node, RoomPlan.KEY)).isEmpty();
    }

    @Test
    void aShortCoolDownIsAllThatTheNextPodWaitsFor() {
        world.options = World.withRoom(new RoomOptions(true, true, Duration.ofSeconds(5), Duration.ofSeconds(20), 3));
        twoNodes("a", "b", "true");
        twoNodes("c", "d", "true");
        List<JsonNode> waiting = waitingPods("first", "second");
        ready();
        time.run(70_000);

        assertThat(waiting).allMatch(pod -> !nodeOf(pod).isEmpty());
    }

    @Test
    void threeReplicasMoveOneMarkedPodForEachCoolDown() {
        world.options = World.withRoom(AUTOMATIC);
        twoNodes("a", "b", "true");
        twoNodes("c", "d", "true");
        List<JsonNode> waiting = waitingPods("first", "second");
        IntStream.range(0, 3).forEach(i -> world.startReplica());

        time.run(50_000);
        assertThat(evictions.evicted).isEmpty();
        time.run(9 * 60_000);
        assertThat(evictions.evicted).hasSize(1);
        assertThat(waiting).filteredOn(pod -> !nodeOf(pod).isEmpty()).hasSize(1);
        time.run(4 * 60_000);
        assertThat(evictions.evicted).hasSize(2);
        assertThat(waiting).allMatch(pod -> !nodeOf(pod).isEmpty());
    }

    @Test
    void twoAutomaticPlansThatWereMadeAtOnceDoNotBothRun() {
        world.options = World.withRoom(AUTOMATIC);
        record(twoNodes("a", "b", "true").get(0), "b", RoomPlan.PlanCause.AUTOMATIC_DEFRAG);
        record(twoNodes("c", "d", "true").get(0), "d", RoomPlan.PlanCause.AUTOMATIC_DEFRAG);
        ready();
        ready();
        time.run(200_000);

        assertThat(evictions.evicted).hasSizeLessThan(2);
        assertThat(store.nodes())
                .allMatch(node -> Store.annotation(node, RoomPlan.KEY).isEmpty());
    }

    @ParameterizedTest
    @CsvSource({"true, ''", "false, true"})
    void nothingMovesByItselfWithoutBothTheSettingAndTheMark(boolean setting, String mark) {
        world.options = World.withRoom(setting ? AUTOMATIC : World.ROOM);
        twoNodes("a", "b", mark);
        waitingPods("first");
        ready();
        time.run(200_000);

        assertThat(evictions.evicted).isEmpty();
    }

    @Test
    void aReplicaThatNeverSawTheVictimGivesItsReplacementThePlannedCard() {
        JsonNode moved = twoNodes("a", "b", "true").get(0);
        world.addNode(NodeFixture.gpushare("c", 2, 16));
        running(placedByGpushare("on-c", "c", 1, 6));
        planMove(moved, "c");
        Instance first = ready();
        time.run(6_000);
        world.crash(first);

        JsonNode replacement = store.pod("default", "on-a-again").orElseThrow();
        assertThat(outcome(ready().bind(replacement, "c"))).isEmpty();
        assertThat(annotation(replacement, Keys.RECORD)).contains("\"id\":\"0\"");
    }

    private List<JsonNode> waitingPods(String... names) {
        new Scheduler(world).start();
        return Stream.of(names)
                .map(name -> {
                    ObjectNode pod = pod(name, Keys.GPU_MEM, 16).build();
                    pod.withObjectProperty("metadata").put("creationTimestamp", VirtualLoop.EPOCH.toString());
                    return store.create(pod);
                })
                .toList();
    }

    private List<JsonNode> twoNodes(String one, String other, String movable) {
        return Stream.of(one, other)
                .map(node -> {
                    world.addNode(NodeFixture.gpushare(node, 1, 16));
                    JsonNode pod = running(placedByGpushare("on-" + node, node, 0, 6)
                            .label("app", "on-" + node)
                            .annotate(MoveConsent.KEY, movable));
                    return controlled(pod, node);
                })
                .toList();
    }

    private JsonNode controlled(JsonNode pod, String owner) {
        store.edit(
                pod,
                it -> it.withArray("/metadata/ownerReferences")
                        .addObject()
                        .put("kind", "ReplicaSet")
                        .put("name", owner)
                        .put("uid", "set-" + owner)
                        .put("controller", true));
        return now(pod);
    }

    private void planMove(JsonNode pod, String target) {
        record(pod, target, RoomPlan.PlanCause.DEFRAG);
    }

    private void record(JsonNode pod, String target, RoomPlan.PlanCause cause) {
        record(pod, target, "0", cause);
    }

    private void record(JsonNode pod, String target, String device, RoomPlan.PlanCause cause) {
        PodFacts facts = World.VENDORS.facts().pod(pod);
        RoomPlan.Victim victim = new RoomPlan.Victim(
                RoomPlan.PodIdentity.of(facts),
                new RoomPlan.Replacement(facts.controller().uid(), 0, List.of(), target, List.of(device)));
        record(nodeOf(pod), victim, cause);
    }

    private void record(String source, RoomPlan.Victim victim, RoomPlan.PlanCause cause) {
        JsonNode node = store.node(source).orElseThrow();
        String plan = RoomPlan.moves(World.VENDORS.facts().node(node), cause, null, List.of(victim), VirtualLoop.EPOCH)
                .text();
        store.edit(node, it -> Store.annotations(it).put(RoomPlan.KEY, plan));
    }
}
