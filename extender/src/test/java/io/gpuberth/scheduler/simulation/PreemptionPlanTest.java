package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.scheduler.upkeep.RoomOptions;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Card 0 holds "large" (10 of 16); card 1 holds "small" (4) and "medium" (6). The urgent pod needs a whole card. */
class PreemptionPlanTest extends Scripted {
    private final Evictions evictions = world.evictions;
    private JsonNode large;

    @BeforeEach
    void twoPartlyUsedCards() {
        world.addNode(NodeFixture.gpushare("n", 2, 16));
        large = tenant("large", "n", 0, 10, 10);
        tenant("small", "n", 1, 4, 1);
        tenant("medium", "n", 1, 6, 5);
    }

    @Test
    void theLeastImportantPodsGoAndBothSidesAreTold() {
        JsonNode urgent = refused(ready(), urgent("urgent"), "n");
        time.run(3_000);

        assertThat(evictions.names()).containsExactlyInAnyOrder("medium", "small");
        assertThat(store.cluster.events())
                .extracting(event -> event.object().name() + " " + event.reason() + ": " + event.message())
                .contains(
                        "small Preempted: Evicted from node n to make room for pod default/urgent, which has a higher priority",
                        "urgent Preempting: Evicting pod default/small to make room on node n");
        assertThat(RoomPlan.of(facts(urgent)).orElseThrow().node()).isEqualTo("n");
    }

    @Test
    void theRoomIsKeptFromTheMomentOfThePlanAndTheBindingEndsThePlan() {
        Instance replica = ready();
        JsonNode urgent = refused(replica, urgent("urgent"), "n");
        JsonNode intruder = add(pod("intruder", Keys.GPU_MEM, 2).annotate("gpuberth.io/use-devices", "1"));
        time.run(800);
        assertThat(evictions.evicted).isEmpty();
        assertThat(refusal(replica, intruder, "n")).contains("kept for a pod");

        time.run(8_000);
        assertThat(outcome(replica.bind(intruder, "n"))).contains("kept for a pod");
        assertThat(outcome(replica.bind(urgent, "n"))).isEmpty();
        assertThat(annotation(urgent, RoomPlan.KEY)).isEmpty();
    }

    @Test
    void anotherReplicaFinishesWhatACrashedOneBegan() {
        Instance first = ready();
        first.connection.before("evict Pod", () -> first.connection.before("evict Pod", () -> world.crash(first)));
        refused(first, urgent("urgent"), "n");
        time.run(50_000);

        assertThat(evictions.names()).containsExactlyInAnyOrder("medium", "small");
    }

    @Test
    void onlyANodeThatTheSchedulerOfferedLosesPods() {
        world.addNode(NodeFixture.gpushare("tainted", 2, 16));
        tenant("cheap", "tainted", 0, 10, 0);
        tenant("dear", "tainted", 1, 10, 500);
        refused(ready(), urgent("urgent"), "n");
        time.run(3_000);

        assertThat(evictions.names()).containsExactlyInAnyOrder("medium", "small");
    }

    @Test
    void aBudgetSendsItToAMoreImportantVictim() {
        evictions.setBudget("small", 0);
        refused(ready(), urgent("urgent"), "n");
        time.run(3_000);

        assertThat(evictions.names()).containsExactly("large");
    }

    @Test
    void itWaitsForABudgetAndWakesThePodOnceThatAllows() {
        evictions.setBudget("small", 0);
        evictions.setBudget("large", 0);
        JsonNode urgent = refused(ready(), urgent("urgent"), "n");
        time.run(30_000);
        assertThat(annotation(urgent, PodRequeuer.TOUCH) + annotation(urgent, RoomPlan.KEY))
                .isEmpty();

        evictions.setBudget("large", 1);
        time.run(40_000);
        assertThat(annotation(urgent, PodRequeuer.TOUCH)).isNotEmpty();
        assertThat(evictions.evicted).isEmpty();
    }

    @Test
    void aBudgetThatTheViewDoesNotShowCostsNoOtherVictim() {
        Instance replica = ready();
        replica.connection.lag(WatchSource.BUDGETS, 20_000);
        evictions.setBudget("small", 0);
        JsonNode urgent = refused(replica, urgent("urgent"), "n");
        time.run(10_000);
        assertThat(evictions.evicted).isEmpty();
        assertThat(annotation(urgent, RoomPlan.KEY)).isEmpty();

        passing(replica, urgent, "n");
        time.run(3_000);
        assertThat(evictions.names()).containsExactly("large");
    }

    @Test
    void nobodyGoesOnceAnotherPodsEndHasMadeRoom() {
        refused(ready(), urgent("urgent"), "n");
        time.run(800);
        store.delete(large);
        time.run(10_000);

        assertThat(evictions.evicted).isEmpty();
    }

    @Test
    void twoPodsMakeTheirRoomAtTheSameTime() {
        evictions.gracePeriod = 60_000;
        Instance replica = ready();
        refused(replica, urgent("one"), "n");
        refused(replica, urgent("two"), "n");
        time.run(4_000);

        assertThat(evictions.names()).containsExactlyInAnyOrder("small", "medium", "large");
    }

    @Test
    void aPlanThatWasMadeEarlierButWrittenLaterDoesNotTakeTheRoom() {
        Instance replica = ready();
        JsonNode first = refused(replica, urgent("first"), "n");
        time.run(3_000);
        JsonNode late = add(pod("late", Keys.GPU_MEM, 12).spec("priority", 100));
        List<PodFacts> victims =
                evictions.evicted.stream().map(World.VENDORS.facts()::pod).toList();
        String plan = RoomPlan.preemption(facts(late), "n", victims, VirtualLoop.EPOCH)
                .text();
        store.edit(late, it -> Store.annotations(it).put(RoomPlan.KEY, plan));
        time.run(3_000);

        assertThat(refusal(replica, late, "n")).contains("kept for a pod");
        assertThat(outcome(replica.bind(first, "n"))).isEmpty();
    }

    @Test
    void anEarlierPlanThatHasNoRoomDoesNotTakeTheRoomOfALaterOne() {
        JsonNode stuck = add(urgent("stuck"));
        String plan = RoomPlan.preemption(facts(stuck), "n", List.of(), VirtualLoop.EPOCH)
                .text();
        store.edit(stuck, it -> Store.annotations(it).put(RoomPlan.KEY, plan));
        Instance replica = ready();
        JsonNode later = refused(replica, urgent("later"), "n");
        time.run(15_000);

        assertThat(evictions.names()).containsExactly("medium", "small");
        assertThat(outcome(replica.bind(later, "n"))).isEmpty();
    }

    @Test
    void aQuotaForOnePodEvictsForOnlyOne() {
        Instance replica = twoBusyCardsAndAQuota();
        for (String name : List.of("one", "two")) {
            JsonNode pod = add("limited", nvidia(name, 12_000).spec("priority", 100));
            passing(replica, pod, "gpus");
            markUnschedulable(pod, "Berth: full");
        }
        time.run(10_000);

        assertThat(evictions.evicted).hasSize(1);
    }

    @Test
    void thePreemptorsQuotaIsKeptFromPodsThatAreNoMoreImportant() {
        Instance replica = twoBusyCardsAndAQuota();
        JsonNode urgent = add("limited", nvidia("urgent", 12_000).spec("priority", 100));
        JsonNode equal = add("limited", nvidia("equal", 5_000).spec("priority", 100));
        JsonNode higher = add("limited", nvidia("higher", 5_000).spec("priority", 101));
        JsonNode modest = add("limited", nvidia("modest", 4_000));
        passing(replica, urgent, "gpus");
        markUnschedulable(urgent, "Berth: full");
        time.run(10_000);

        assertThat(evictions.evicted).hasSize(1);
        assertThat(refusal(replica, equal, "gpus")).contains("quota");
        assertThat(outcome(replica.bind(equal, "gpus"))).contains("quota");
        assertThat(List.of(higher, modest))
                .allSatisfy(pod -> assertThat(passing(replica, pod, "gpus")).containsExactly("gpus"));
        assertThat(outcome(replica.bind(urgent, "gpus"))).isEmpty();
    }

    @Test
    void twoNominatedPodsOfOnePriorityDoNotKeepTheQuotaFromEachOther() {
        world.addNode(NodeFixture.nvidia("gpus", 2, 16_000));
        store.create(SimulatedWorkload.quota("limited", 16_000));
        List<JsonNode> pods = Stream.of("one", "two")
                .map(name -> add("limited", nvidia(name, 12_000)))
                .toList();
        pods.forEach(
                pod -> store.edit(pod, it -> it.withObjectProperty("status").put("nominatedNodeName", "gpus")));
        Instance replica = ready();

        assertThat(outcome(replica.bind(pods.get(0), "gpus"))).isEmpty();
        assertThat(refusal(replica, pods.get(1), "gpus")).contains("quota");
    }

    @Test
    void aPodThatItsAffinityNeedsIsSpared() {
        Map<String, Object> term = Map.of(
                "labelSelector",
                Map.of("matchLabels", Map.of("app", "small")),
                "topologyKey",
                "kubernetes.io/hostname");
        refused(
                ready(),
                urgent("urgent")
                        .spec(
                                "affinity",
                                Map.of(
                                        "podAffinity",
                                        Map.of("requiredDuringSchedulingIgnoredDuringExecution", List.of(term)))),
                "n");
        time.run(3_000);

        assertThat(evictions.names()).containsExactly("large");
    }

    @Test
    void podsThatMayNotPreemptEvictNobody() {
        Instance replica = ready();
        refused(replica, urgent("polite").spec("preemptionPolicy", "Never"), "n");
        refused(replica, urgent("in-a-gang").label("scheduling.x-k8s.io/pod-group", "gang"), "n");
        refused(replica, urgent("equal").spec("priority", 5), "n");
        time.run(30_000);

        assertThat(evictions.evicted).isEmpty();
    }

    @Test
    void theSettingTurnsItOff() {
        world.options = World.withRoom(new RoomOptions(false, false, Duration.ZERO, Duration.ZERO, 1));
        refused(ready(), urgent("urgent"), "n");
        time.run(30_000);

        assertThat(evictions.evicted).isEmpty();
    }

    @Test
    void aPlanThatAPodsOwnerWroteEvictsNoPodOfHigherPriority() {
        JsonNode forger = add(urgent("forger").spec("priority", 2));
        String plan = RoomPlan.preemption(facts(forger), "n", List.of(facts(large)), VirtualLoop.EPOCH)
                .text();
        store.edit(forger, it -> Store.annotations(it).put(RoomPlan.KEY, plan));
        ready();
        time.run(10_000);

        assertThat(evictions.evicted).isEmpty();
        assertThat(annotation(forger, RoomPlan.KEY)).isEmpty();
    }

    @Test
    void aStoredPlanOfVersion1IsCarriedOut() {
        JsonNode urgent = add(urgent("urgent"));
        String plan = """
            {"version":1,"uid":"%1$s","cause":"preemption","node":"n","at":5,"approved":true,"turn":7,
             "waiting":{"namespace":"default","name":"urgent","uid":"%1$s"},
             "victims":[{"pod":{"namespace":"default","name":"large","uid":"%2$s"}}]}""".formatted(Store.uid(urgent), Store.uid(large));
        store.edit(urgent, it -> Store.annotations(it).put(RoomPlan.KEY, plan));
        ready();
        time.run(3_000);

        assertThat(evictions.names()).containsExactly("large");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{",
                "null",
                "[]",
                "{\"version\":1}",
                "{\"version\":2,\"cause\":\"new\"}",
                "{\"version\":1,\"uid\":\"u\",\"cause\":\"preemption\",\"node\":\"n\",\"victims\":[null]}"
            })
    void aPlanThatCannotBeReadIsReplaced(String text) {
        refused(ready(), urgent("urgent").annotate(RoomPlan.KEY, text), "n");
        time.run(3_000);

        assertThat(evictions.names()).containsExactlyInAnyOrder("medium", "small");
    }

    @Test
    void aGroupPreemptsForAllItsMembersAndStarts() {
        world.addNode(NodeFixture.gpushare("m", 1, 16));
        tenant("far", "m", 0, 10, 2);
        List<JsonNode> group = group(2);
        time.run(40_000);

        assertThat(evictions.names()).containsExactlyInAnyOrder("far", "medium", "small");
        assertThat(group).extracting(this::nodeOf).containsExactlyInAnyOrder("m", "n");
    }

    /** In these runs, a member that is told of all the victims takes the card that the next one needs. */
    @Test
    void membersOfDifferentSizesKeepTheCardsThatWerePlannedForThem() {
        assertThat(Stream.of(22_350, 22_803).map(seed -> Simulation.run(seed).evictions.evicted))
                .noneMatch(List::isEmpty);
    }

    @Test
    void aGroupThatWouldNotFitWholeEvictsNobody() {
        evictions.setBudget("large", 0);
        List<JsonNode> group = group(2);
        time.run(60_000);

        assertThat(evictions.evicted).isEmpty();
        assertThat(group).allMatch(pod -> annotation(pod, RoomPlan.KEY).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGroupPreemptsOnlyWhereAResourceThatBerthDoesNotManageIsAdvertised(boolean advertised) {
        world.addNode(NodeFixture.gpushare("idle", 1, 16));
        if (advertised) {
            store.edit(
                    store.node("n").orElseThrow(),
                    it -> it.withObject("/status/allocatable").put("rdma/hca", "2"));
        }
        ready();
        Stream.of(0, 1)
                .forEach(i -> markUnschedulable(add(member(i, 2).limit("rdma/hca", 1)), "Insufficient rdma/hca"));
        time.run(10_000);

        assertThat(evictions.names()).hasSize(advertised ? 3 : 0);
    }

    @Test
    void aPlanOnOnlySomeMembersEvictsNobody() {
        JsonNode first = add(member(0, 2));
        add(member(1, 2));
        String plan = RoomPlan.preemption(facts(first), "n", List.of(facts(large)), VirtualLoop.EPOCH)
                .text();
        store.edit(first, it -> Store.annotations(it).put(RoomPlan.KEY, plan));
        ready();
        time.run(10_000);

        assertThat(evictions.evicted).isEmpty();
        assertThat(annotation(first, RoomPlan.KEY)).isEmpty();
    }

    @Test
    void aMembersPlanThatArrivesAfterItsBindingIsRefused() {
        Instance replica = ready();
        List<JsonNode> members = List.of(add(member(0, 2)), add(member(1, 2)));
        members.forEach(pod -> markUnschedulable(pod, "Berth: full"));
        Runnable bindBoth = () -> members.forEach(
                pod -> store.edit(pod, it -> it.withObjectProperty("spec").put("nodeName", "elsewhere")));
        replica.connection.before("patch Pod", () -> replica.connection.before("patch Pod", bindBoth));
        time.run(10_000);

        assertThat(members)
                .filteredOn(pod ->
                        !nodeOf(pod).isEmpty() && annotation(pod, RoomPlan.KEY).isEmpty())
                .hasSize(1);
    }

    /** Each card of the node "gpus" has 6,000 MiB free, and the namespace "limited" may use 16,000. */
    private Instance twoBusyCardsAndAQuota() {
        world.addNode(NodeFixture.nvidia("gpus", 2, 16_000));
        store.create(SimulatedWorkload.quota("limited", 16_000));
        Instance replica = ready();
        for (String name : List.of("a", "b")) {
            assertThat(outcome(replica.bind(add(nvidia(name, 10_000)), "gpus"))).isEmpty();
        }
        time.run(1_000);
        return replica;
    }

    private List<JsonNode> group(int size) {
        ready();
        ready();
        new Scheduler(world).start();
        return IntStream.range(0, size).mapToObj(i -> add(member(i, size))).toList();
    }

    private static PodFixture member(int index, int size) {
        return urgent("member-" + index)
                .annotate("gpuberth.io/group", "g")
                .annotate("gpuberth.io/group-size", "" + size);
    }

    private JsonNode refused(Instance replica, PodFixture fixture, String node) {
        JsonNode pod = add(fixture);
        assertThat(passing(replica, pod, node)).isEmpty();
        markUnschedulable(pod, "Berth: full");
        return pod;
    }

    private PodFacts facts(JsonNode pod) {
        return World.VENDORS.facts().pod(now(pod));
    }

    private static PodFixture urgent(String name) {
        return pod(name, Keys.GPU_MEM, 16).spec("priority", 100);
    }

    private JsonNode tenant(String name, String node, int card, int memory, int priority) {
        return running(placedByGpushare(name, node, card, memory)
                .spec("priority", priority)
                .label("app", name));
    }
}
