package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What else goes on while room is made. Node n has two cards of 16, with a pod of 10 on each. The urgent pods need a whole card. */
class PreemptionRivalsTest extends Scripted {
    private static final String HOSTNAME = "kubernetes.io/hostname";

    private final Evictions evictions = world.evictions;
    private JsonNode dear;
    private JsonNode cheap;

    @BeforeEach
    void twoUsedCards() {
        world.addNode(NodeFixture.gpushare("n", 2, 16));
        dear = tenant("dear", "n", 0, 5);
        cheap = tenant("cheap", "n", 1, 1);
    }

    @Test
    void theRoomThatIsKeptIsTheVictimsAndNotThatOfAPodThatTakesLongToEnd() {
        store.edit(dear, it -> {
            it.withObjectProperty("spec").put("priority", 500);
            it.withObjectProperty("metadata").put("deletionTimestamp", "2030-01-01T01:00:00Z");
        });
        Instance replica = ready();
        JsonNode urgent = refused(replica, urgent("urgent"), "n");
        time.run(8_000);

        assertThat(evictions.names()).containsExactly("cheap");
        assertThat(refusal(replica, add(pod("cheap-again", Keys.GPU_MEM, 10)), "n"))
                .contains("kept for a pod");
        assertThat(outcome(replica.bind(urgent, "n"))).isEmpty();
    }

    @Test
    void nobodyIsEvictedFromANodeThatWasCordonedAfterTheOffer() {
        JsonNode urgent = refused(ready(), urgent("urgent"), "n");
        time.run(800);
        cordon();
        time.run(10_000);

        assertThat(evictions.evicted).isEmpty();
        assertThat(annotation(urgent, RoomPlan.KEY)).isEmpty();
    }

    @Test
    void aPodDoesNotWaitOutAGracePeriodOnANodeThatItCanNoLongerUse() {
        evictions.gracePeriod = 600_000;
        JsonNode urgent = refused(ready(), urgent("urgent"), "n");
        time.run(4_000);
        cordon();
        time.run(10_000);

        assertThat(annotation(urgent, RoomPlan.KEY)).isEmpty();
    }

    static Stream<Map<String, Object>> replicasThatKeepApartDoNotBothEvictOnOneNode() {
        Map<String, Object> selector = Map.of("matchLabels", Map.of("app", "web"));
        return Stream.of(
                Map.of(
                        "affinity",
                        Map.of(
                                "podAntiAffinity",
                                Map.of(
                                        "requiredDuringSchedulingIgnoredDuringExecution",
                                        List.of(Map.of("topologyKey", HOSTNAME, "labelSelector", selector))))),
                Map.of(
                        "topologySpreadConstraints",
                        List.of(Map.of(
                                "maxSkew",
                                1,
                                "whenUnsatisfiable",
                                "DoNotSchedule",
                                "topologyKey",
                                HOSTNAME,
                                "labelSelector",
                                selector))),
                Map.of(
                        "containers",
                        List.of(Map.of(
                                "name",
                                "main",
                                "ports",
                                List.of(Map.of("hostPort", 80)),
                                "resources",
                                Map.of("limits", Map.of(Keys.GPU_MEM, "16"))))));
    }

    @ParameterizedTest
    @MethodSource
    void replicasThatKeepApartDoNotBothEvictOnOneNode(Map<String, Object> rule) {
        world.addNode(NodeFixture.gpushare("other", 1, 16));
        tenant("dearest", "other", 0, 50);
        Instance replica = ready();
        for (String name : List.of("one", "two", "three")) {
            PodFixture pod = urgent(name).label("app", "web");
            rule.forEach(pod::spec);
            refused(replica, pod, "n", "other");
        }
        time.run(6_000);
        assertThat(outcome(replica.bind(store.pod("default", "one").orElseThrow(), "n")))
                .isEmpty();
        time.run(20_000);

        assertThat(evictions.names()).containsExactlyInAnyOrder("cheap", "dearest");
    }

    @Test
    void exactTotalsThatAnotherProgramAdvertisesAreFreedByTheVictims() {
        world.options = World.options(ServedScope.WHOLE_CLUSTER, false);
        world.addNode(NodeFixture.nvidia("gpus", 1, 16_000).resource(Keys.NVIDIA_MEMORY, 16_000));
        Instance replica = ready();
        assertThat(outcome(replica.bind(add(nvidia("low", 10_000)), "gpus"))).isEmpty();
        time.run(1_000);
        refused(replica, nvidia("urgent", 12_000).spec("priority", 100), "gpus");
        time.run(4_000);

        assertThat(evictions.names()).containsExactly("low");
    }

    @Test
    void fortyPodsHaveTheirVictimsWithinSeconds() {
        world.addNode(NodeFixture.gpushare("wide", 40, 16));
        IntStream.range(0, 40).forEach(card -> tenant("low-" + card, "wide", card, 0));
        Instance replica = ready();
        IntStream.range(0, 40).forEach(i -> refused(replica, urgent("urgent-" + i), "wide"));
        time.run(5_000);

        assertThat(evictions.names()).hasSize(40).doesNotHaveDuplicates();
    }

    @Test
    void aBudgetThatOpensAfterALongWaitWakesThePodWithinSeconds() {
        evictions.setBudget("cheap", 0);
        evictions.setBudget("dear", 0);
        JsonNode urgent = refused(ready(), urgent("urgent"), "n");
        time.run(32_000);
        evictions.setBudget("dear", 1);
        time.run(5_000);

        assertThat(annotation(urgent, PodRequeuer.TOUCH)).isNotEmpty();
    }

    @Test
    void aPodOfStillHigherPriorityTakesOverTheVictimAndTheFirstFindsAnother() {
        evictions.gracePeriod = 60_000;
        new Scheduler(world).start();
        ready();
        ready();
        JsonNode urgent = add(urgent("urgent"));
        time.run(5_000);
        JsonNode top = add(urgent("top").spec("priority", 200));
        time.run(5_000);
        assertThat(evictions.names()).containsExactly("cheap");

        time.run(120_000);
        assertThat(evictions.names()).containsExactly("cheap", "dear");
        assertThat(List.of(nodeOf(top), nodeOf(urgent))).containsOnly("n");
    }

    @Test
    void aPodThatIsDeletedBeforeTheEvictionCostsNoVictim() {
        JsonNode urgent = refused(ready(), urgent("urgent"), "n");
        time.run(800);
        assertThat(annotation(urgent, RoomPlan.KEY)).isNotEmpty();
        store.delete(urgent);
        time.run(10_000);

        assertThat(evictions.evicted).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"50, 1", "0, 0"})
    void theSchedulerGetsNoVictimsThatAreWorseThanBerthsOwn(int priority, int disruptionsAllowed) {
        world.addNode(NodeFixture.gpushare("full", 1, 16));
        JsonNode proposed = tenant("proposed", "full", 0, priority);
        evictions.setBudget("proposed", disruptionsAllowed);
        Instance replica = ready();
        JsonNode urgent = refused(replica, urgent("urgent"), "n");

        assertThat(preempt(replica, urgent, proposed)).isEmpty();
        time.run(4_000);
        assertThat(evictions.names()).containsExactly("cheap");
    }

    @Test
    void theSchedulerGoesAheadWhenBerthsOwnPlanComesToNothing() {
        world.addNode(NodeFixture.gpushare("full", 1, 16));
        JsonNode proposed = tenant("proposed", "full", 0, 50);
        Instance replica = ready();
        JsonNode urgent = add(urgent("urgent"));
        passing(replica, urgent, "n");
        assertThat(preempt(replica, urgent, proposed)).isEmpty();
        time.run(20_000);
        passing(replica, urgent, "n");

        assertThat(preempt(replica, urgent, proposed)).containsExactly(Store.uid(proposed));
    }

    @Test
    void theSchedulersVictimsAndItsPodAreToldOfEachOtherToo() {
        world.addNode(NodeFixture.gpushare("full", 1, 16));
        JsonNode proposed = tenant("proposed", "full", 0, 0);
        Instance replica = ready();
        JsonNode urgent = refused(replica, urgent("urgent"), "n");
        assertThat(preempt(replica, urgent, proposed)).containsExactly(Store.uid(proposed));
        store.edit(urgent, it -> it.withObjectProperty("status").put("nominatedNodeName", "full"));
        time.run(4_000);

        assertThat(evictions.evicted).isEmpty();
        assertThat(store.cluster.events())
                .extracting(event -> event.object().name() + ": " + event.message())
                .containsOnly(
                        "proposed: Evicted from node full to make room for pod default/urgent, which has a higher priority",
                        "urgent: Evicting pod default/proposed to make room on node full");
    }

    @Test
    void theSchedulerMayEvictAPodThatTookTheCpuOfTheFreedRoom() {
        Instance replica = ready();
        JsonNode urgent = refused(replica, urgent("urgent").limit("cpu", 8), "n");
        time.run(2_700);
        JsonNode hog = running(pod("hog", "cpu", 60).spec("nodeName", "n"));
        time.run(100);
        assertThat(preempt(replica, urgent, hog)).isEmpty();
        time.run(3_000);

        assertThat(store.current(cheap)).isEmpty();
        assertThat(preempt(replica, urgent, hog)).containsExactly(Store.uid(hog));
        time.run(10_000);
        assertThat(annotation(urgent, RoomPlan.KEY)).isEmpty();
    }

    /** The UIDs that the preempt verb answers to one proposed victim. */
    private List<String> preempt(Instance replica, JsonNode pod, JsonNode proposed) {
        ObjectNode request = Json.object().set("Pod", now(pod));
        request.withArray("/NodeNameToMetaVictims/" + Store.nodeOf(proposed) + "/Pods")
                .addObject()
                .put("UID", Store.uid(proposed));
        return Instance.read(replica.replica.verbs().preempt(Json.MAPPER.writeValueAsBytes(request)))
                .findValuesAsString("UID");
    }

    private void cordon() {
        store.edit(
                store.node("n").orElseThrow(),
                it -> it.withObjectProperty("spec").put("unschedulable", true));
    }

    private JsonNode refused(Instance replica, PodFixture fixture, String... nodes) {
        JsonNode pod = add(fixture);
        assertThat(passing(replica, pod, nodes)).isEmpty();
        markUnschedulable(pod, "Berth: full");
        return pod;
    }

    private static PodFixture urgent(String name) {
        return pod(name, Keys.GPU_MEM, 16).spec("priority", 100);
    }

    private JsonNode tenant(String name, String node, int card, int priority) {
        return running(placedByGpushare(name, node, card, 10)
                .spec("priority", priority)
                .label("app", name));
    }
}
