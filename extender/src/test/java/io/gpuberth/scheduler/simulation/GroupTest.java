package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.report.explain.Explainer;
import io.gpuberth.report.explain.PendingPod;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class GroupTest extends Scripted {
    private static final String NAME = "gpuberth.io/group";
    private static final String SIZE = "gpuberth.io/group-size";

    private Instance replica;

    @BeforeEach
    void threeNodesOfTwoCards() {
        Stream.of("a", "b", "c")
                .forEach(name -> world.addNode(
                        NodeFixture.nvidia(name, 2, 16_000).resource("cpu", 8).label("kubernetes.io/hostname", name)));
        replica = ready();
    }

    @Test
    void noMemberPassesOrBindsUntilAllExistAndThenTheOthersAreWoken() {
        JsonNode first = seen(member("g0", "g", 2, 2));
        assertThat(refusal(replica, first, "a")).contains("waits for 1 more of its 2 pods");
        assertThat(outcome(replica.bind(first, "a"))).contains("waits for 1 more");
        assertThat(offered(seen(cards("other", 2)))).containsExactly("a", "b", "c");

        assertThat(offered(first)).isEmpty();
        seen(member("g1", "g", 2, 2));
        time.run(2_000);
        assertThat(annotation(first, PodRequeuer.TOUCH)).isNotEmpty();
        assertThat(offered(first)).hasSize(1);
    }

    @Test
    void aGroupThatDoesNotFitHoldsNothingAndIsWokenWhenItDoes() {
        JsonNode blocker = seen(cards("blocker", 1));
        start(blocker);
        List<JsonNode> group = group("g", 3);

        assertThat(group.stream().map(this::offered)).containsOnly(List.of());
        assertThat(replica.cache().nodes()).allMatch(node -> node.assumedPods().isEmpty());
        store.delete(now(blocker));
        time.run(2_000);
        assertThat(group).allMatch(pod -> !annotation(pod, PodRequeuer.TOUCH).isEmpty());
    }

    @Test
    void ofTwoGroupsThatTwoReplicasPlanOnTheSameRoomOneStarts() {
        Instance other = ready();
        List<JsonNode> g = group("g", 2);
        List<JsonNode> h = group("h", 2);
        passing(replica, g.get(0), "a", "b");
        passing(other, h.get(0), "b", "c");

        List<CompletableFuture<String>> binds = List.of(replica.bind(g.get(0), "a"), other.bind(h.get(0), "c"));
        assertThat(binds.stream().map(this::outcome).filter(error -> !error.isEmpty()))
                .singleElement()
                .asString()
                .contains("do not all fit");
    }

    @Test
    void theRoomOfAStartedGroupOutlivesTheReplica() {
        List<JsonNode> group = group("g", 3);
        start(group.get(0));
        replica.loop.kill();
        replica = ready();
        JsonNode other = seen(cards("other", 1));

        assertThat(offered(other)).isEmpty();
        assertThat(outcome(replica.bind(other, "b"))).isNotEmpty();
        start(group.get(2));
        start(group.get(1));
        assertThat(group.stream().map(this::nodeOf)).containsExactly("a", "b", "c");
    }

    @Test
    void aMemberThatIsNominatedForAnotherNodeKeepsThatRoomInstead() {
        List<JsonNode> group = group("g", 2);
        start(group.get(0));
        JsonNode other = seen(cards("other", 1));
        assertThat(offered(other)).containsExactly("c");

        store.edit(group.get(1), it -> it.withObjectProperty("status").put("nominatedNodeName", "c"));
        time.run(100);
        assertThat(offered(other)).containsExactly("b");
    }

    @Test
    void aPlanThatNoBindFollowsGivesItsRoomBack() {
        offered(group("g", 3).get(0));
        JsonNode other = seen(cards("other", 1));
        assertThat(offered(other)).isEmpty();

        time.run(6_000);
        assertThat(offered(other)).containsExactly("a", "b", "c");
    }

    @Test
    void itPlansAgainWhenAPlannedNodeIsNoLongerOffered() {
        List<JsonNode> group = group("g", 2);
        assertThat(offered(group.get(0))).containsExactly("a");
        assertThat(passing(replica, group.get(0), "b", "c")).containsExactly("c");
        assertThat(passing(replica, group.get(0), "a")).containsExactly("a");
        start(group.get(0));

        assertThat(passing(replica, group.get(1), "c")).containsExactly("c");
    }

    @Test
    void membersOfDifferentSizesAndSelectorsAreFittedTogether() {
        List<JsonNode> group = Stream.of(
                        member("g0", "g", 4, 1),
                        member("g1", "g", 4, 2),
                        member("g2", "g", 4, 1).onlyOn("c"),
                        member("g3", "g", 4, 2).onlyOn("a"))
                .map(this::seen)
                .toList();
        group.forEach(this::start);

        assertThat(group.stream().map(this::nodeOf)).containsExactly("c", "b", "c", "a");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{overhead: {cpu: 5}}",
                "{nodeSelector: {kubernetes.io/hostname: a}}",
                "{affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}}]}}}"
            })
    void theSchedulersOwnRulesCountThoughTheCardsWouldDo(String spec) {
        List<JsonNode> group = IntStream.range(0, 4)
                .mapToObj(i -> {
                    PodFixture pod = member("g" + i, "g", 4, 1);
                    YamlFile.parse(spec)
                            .get(0)
                            .properties()
                            .forEach(field -> pod.spec(field.getKey(), field.getValue()));
                    return seen(pod);
                })
                .toList();

        assertThat(offered(group.get(0))).isEmpty();
    }

    @Test
    void theQuotaMustCoverAllMembers() {
        store.create(SimulatedWorkload.quota("default", 7_000));
        List<JsonNode> group = Stream.of("g0", "g1")
                .map(name -> seen(member(name, "g", 2, 1).limit(Keys.NVIDIA_MEMORY, 4_000)))
                .toList();

        assertThat(refusal(replica, group.get(0), "a")).contains("do not all fit");
    }

    @Test
    void membersWithDeviceAffinityTakeACardThatHoldsThemAll() {
        start(seen(nvidia("resident", 6_000)));
        List<JsonNode> group = Stream.of("g0", "g1")
                .map(name -> seen(member(name, "g", 2, 1)
                        .limit(Keys.NVIDIA_MEMORY, 7_000)
                        .label("app", "g")
                        .annotate("gpuberth.io/device-affinity", "app=g")))
                .toList();
        group.forEach(this::start);

        assertThat(group.stream()
                        .map(pod -> Json.parse(annotation(pod, Keys.RECORD)).findValuesAsString("id")))
                .containsOnly(List.of("GPU-a-1"));
    }

    @Test
    void aPodThatAnotherReplicaBindsDuringTheFirstBindLeavesThePlannedRoom() {
        Instance other = ready();
        JsonNode first = group("g", 3).get(0);
        JsonNode single = seen(cards("single", 1));
        CompletableFuture<String> start = replica.bind(first, "a");
        while (replica.cache().view("b").assumedPods().isEmpty() && !start.isDone()) {
            time.run(1);
        }

        assertThat(outcome(other.bind(single, "b"))).isNotEmpty();
        assertThat(outcome(start)).isEmpty();
    }

    @Test
    void aDevicePodLeavesTheCpuOfMembersThatHaveYetToBeBound() {
        List<JsonNode> group = Stream.of("g0", "g1")
                .map(name -> seen(member(name, "g", 2, 1).spec("overhead", Map.of("cpu", 6))))
                .toList();
        start(group.get(0));
        JsonNode hungry = seen(cards("hungry", 1).spec("overhead", Map.of("cpu", 3)));
        JsonNode modest = seen(cards("modest", 1).spec("overhead", Map.of("cpu", 2)));

        assertThat(refusal(replica, hungry, "b")).contains("cpu");
        assertThat(outcome(replica.bind(hungry, "b"))).contains("cpu");
        assertThat(outcome(replica.bind(modest, "b"))).isEmpty();
        assertThat(offered(group.get(1))).containsExactly("b");
    }

    @Test
    void bindsLeaveTheQuotaOfMembersThatHaveYetToBeBound() {
        store.create(SimulatedWorkload.quota("default", 12_000));
        List<JsonNode> group = Stream.of("g0", "g1")
                .map(name -> seen(member(name, "g", 2, 1).limit(Keys.NVIDIA_MEMORY, 4_000)))
                .toList();
        start(group.get(0));
        JsonNode p = seen(nvidia("p", 4_000));
        JsonNode q = seen(nvidia("q", 4_000));

        List<CompletableFuture<String>> binds = List.of(replica.bind(p, "b"), replica.bind(q, "c"));

        assertThat(binds.stream().map(this::outcome).filter(error -> !error.isEmpty()))
                .singleElement()
                .asString()
                .contains("quota");
        start(group.get(1));
    }

    @Test
    void aTightFitOfDifferentMembersOutlivesTheReplica() {
        List<JsonNode> group = Stream.of(8_001, 7_999, 7_002, 6_998, 2_000)
                .map(size -> seen(member("g" + size, "g", 5, 1)
                        .limit(Keys.NVIDIA_MEMORY, size)
                        .onlyOn("a")))
                .toList();
        start(group.get(4));
        replica.loop.kill();
        replica = ready();

        assertThat(offered(seen(nvidia("other", 1_000)))).containsExactly("b", "c");
        group.subList(0, 4).forEach(this::start);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMemberTakesACardWithRoomForThoseThatMustJoinIt(boolean bindsFirst) {
        start(seen(nvidia("resident", 6_000)));
        JsonNode leader = seen(member("leader", "g", 3, 1)
                .limit(Keys.NVIDIA_MEMORY, 7_000)
                .label("app", "leader")
                .onlyOn("a"));
        JsonNode follower = seen(member("follower", "g", 3, 1)
                .limit(Keys.NVIDIA_MEMORY, 7_000)
                .annotate("gpuberth.io/device-affinity", "app=leader"));
        JsonNode third = seen(member("third", "g", 3, 2));

        (bindsFirst ? List.of(leader, third, follower) : List.of(third, leader, follower)).forEach(this::start);

        assertThat(annotation(follower, Keys.RECORD)).contains("GPU-a-1");
    }

    @Test
    void partnersFindTheOneEmptyCardBehindManyThatHoldOnlyOneOfThem() {
        IntStream.range(0, 150)
                .forEach(i ->
                        world.addNode(NodeFixture.nvidia("small" + i, 1, 10_000).label("fast", "yes")));
        Object preferSmall = YamlFile.parse(
                        "{nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}]}}]}}")
                .get(0);
        List<JsonNode> group = Stream.of("g0", "g1")
                .map(name -> seen(member(name, "g", 2, 1)
                        .limit(Keys.NVIDIA_MEMORY, 7_000)
                        .label("app", "g")
                        .spec("affinity", preferSmall)
                        .annotate("gpuberth.io/device-affinity", "app=g")))
                .toList();

        assertThat(passing(
                        replica,
                        group.get(0),
                        store.nodes().stream()
                                .map(node -> Store.ref(node).name())
                                .toArray(String[]::new)))
                .containsExactly("a");
    }

    @Test
    void aReplacementRunsAlone() {
        List<JsonNode> group = group("g", 3);
        group.forEach(this::start);
        store.delete(now(group.get(0)));
        store.delete(now(group.get(1)));

        assertThat(offered(seen(member("again", "g", 3, 2)))).containsExactly("a", "b");
    }

    @Test
    void aJobsLastPodsDoNotWaitForMoreButAnotherRunDoes() {
        List<JsonNode> wave =
                Stream.of("j0", "j1").map(name -> ofJob(name, "job")).toList();
        wave.forEach(this::start);
        wave.forEach(this::succeed);

        assertThat(offered(ofJob("last", "job"))).hasSize(1);
        assertThat(offered(ofJob("next", "other-job"))).isEmpty();
    }

    @Test
    void aNameThatIsUsedAgainStartsAWholeGroupAgain() {
        List<JsonNode> group = group("g", 2);
        group.forEach(this::start);
        group.forEach(this::succeed);

        assertThat(offered(seen(member("again", "g", 2, 1)))).isEmpty();
    }

    @Test
    void kueuesGroupCountsAMemberWithoutDevicesOnceItsGateIsGone() {
        UnaryOperator<PodFixture> kueue = pod ->
                pod.label("kueue.x-k8s.io/pod-group-name", "g").annotate("kueue.x-k8s.io/pod-group-total-count", "2");
        JsonNode worker = seen(kueue.apply(cards("worker", 1)));
        JsonNode driver = seen(kueue.apply(PodFixture.pod("driver"))
                .spec("schedulingGates", List.of(Map.of("name", "kueue.x-k8s.io/admission"))));
        assertThat(offered(worker)).isEmpty();
        assertThat(offered(seen(
                        kueue.apply(cards("fast", 1)).annotate("kueue.x-k8s.io/pod-group-fast-admission", "true"))))
                .hasSize(3);

        store.edit(driver, it -> it.withObjectProperty("spec").remove("schedulingGates"));
        time.run(100);
        assertThat(offered(worker)).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    g  | many | gpuberth.io/group-size: "many" is not a whole number from 1 to 1000
    g  | 0    | gpuberth.io/group-size: "0" is not a whole number
    g  | 1001 | gpuberth.io/group-size: "1001" is not a whole number
    g  | ''   | gpuberth.io/group needs gpuberth.io/group-size
    '' | 2    | a pod without a controller needs gpuberth.io/group
    """)
    void aFaultyAnnotationIsRefusedWithItsNameAndTheForm(String name, String size, String message) {
        assertThat(refusal(replica, seen(cards("p", 1).annotate(NAME, name).annotate(SIZE, size)), "a"))
                .contains(message);
    }

    @Test
    void explainAndThePageNameTheGroup() {
        JsonNode pod = seen(member("g0", "g", 4, 2));
        Explainer explainer = new Explainer(replica.cache(), replica.replica.evaluator(), Set.of(), Instant.MIN, true);

        assertThat(explainer.explain(pod, replica.cache().views(), 0).summary())
                .contains("\"g\" starts whole, and waits for 3 more");
        assertThat(PendingPod.describe(PendingPod.pods(replica.cache()), replica.cache(), explainer))
                .singleElement()
                .extracting(PendingPod::reason)
                .asString()
                .contains("waits for 3 more");
    }

    private List<JsonNode> group(String name, int size) {
        return IntStream.range(0, size)
                .mapToObj(i -> seen(member(name + i, name, size, 2)))
                .toList();
    }

    private JsonNode ofJob(String name, String job) {
        ObjectNode pod = cards(name, 1).annotate(SIZE, "2").build();
        pod.withObjectProperty("metadata")
                .put("namespace", "default")
                .putArray("ownerReferences")
                .addObject()
                .put("kind", "Job")
                .put("name", job)
                .put("uid", job)
                .put("controller", true);
        JsonNode created = store.create(pod);
        time.run(100);
        return created;
    }

    private void start(JsonNode pod) {
        assertThat(outcome(replica.bind(pod, offered(pod).get(0)))).isEmpty();
        time.run(5_000);
    }

    private void succeed(JsonNode pod) {
        store.edit(pod, it -> it.withObjectProperty("status").put("phase", "Succeeded"));
    }

    private List<String> offered(JsonNode pod) {
        return passing(replica, pod, "a", "b", "c");
    }

    private JsonNode seen(PodFixture fixture) {
        JsonNode pod = add(fixture);
        time.run(100);
        return pod;
    }

    private static PodFixture member(String name, String group, int size, int cards) {
        return cards(name, cards).annotate(NAME, group).annotate(SIZE, Integer.toString(size));
    }

    private static PodFixture cards(String name, int count) {
        return PodFixture.pod(name, Keys.NVIDIA, count);
    }
}
