package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import io.gpuberth.scheduler.evaluate.VictimSearch;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class DeviceAffinityTest extends Scripted {
    private static final String WITH = "gpuberth.io/device-affinity";
    private static final String APART = "gpuberth.io/device-anti-affinity";

    private Instance replica;

    @BeforeEach
    void twoNodes() {
        world.addNode(NodeFixture.nvidia("a", 2, 16_000));
        world.addNode(NodeFixture.nvidia("b", 1, 16_000));
        replica = ready();
    }

    @Test
    void concurrentBindsOnTwoReplicasKeepOffEachOthersCards() {
        Instance other = ready();
        List<JsonNode> pods = Stream.of("p", "q", "r")
                .map(name -> seen(model(name).annotate(APART, "app=model")))
                .toList();
        List<CompletableFuture<String>> binds =
                List.of(replica.bind(pods.get(0), "a"), other.bind(pods.get(1), "a"), replica.bind(pods.get(2), "a"));

        assertThat(binds.stream().map(this::outcome).filter(error -> !error.isEmpty()))
                .singleElement()
                .asString()
                .contains("anti-affinity");
        assertThat(pods.stream().filter(pod -> !nodeOf(pod).isEmpty()).flatMap(pod -> cards(pod).stream()))
                .containsExactlyInAnyOrder("GPU-a-0", "GPU-a-1");
    }

    @Test
    void antiAffinityBindsBothWaysWithinTheNamespaceAndAcrossARestart() {
        run(nvidia("shy", 1_000).annotate(APART, "app=model"), "b");
        replica.loop.kill();
        replica = ready();

        assertThat(refusal(replica, seen(model("plain")), "b")).contains("anti-affinity");
        assertThat(refusal(replica, seen(nvidia("unlabelled", 1_000)), "b")).isEmpty();
        assertThat(refusal(replica, add("other", model("foreign")), "b")).isEmpty();
    }

    @Test
    void ofTwoFirstPodsThatBindAtOnceToDifferentNodesOneLoses() {
        Instance other = ready();
        JsonNode p = seen(model("p").annotate(WITH, "app=model"));
        JsonNode q = seen(model("q").annotate(WITH, "app=model"));
        assertThat(offered(p)).containsExactly("a", "b");
        List<CompletableFuture<String>> binds = List.of(replica.bind(p, "a"), other.bind(q, "b"));

        assertThat(binds.stream().map(this::outcome).filter(error -> !error.isEmpty()))
                .singleElement()
                .asString()
                .contains("device-affinity");
    }

    @Test
    void aPodIsWokenWhenItsPartnerArrivesAndTakesThatCard() {
        JsonNode follower = seen(nvidia("follower", 1_000)
                .annotate(WITH, "app=model")
                .annotate("hami.io/gpu-scheduler-policy", "spread"));
        assertThat(offered(follower)).isEmpty();
        JsonNode partner = run(model("partner"), "a");

        assertThat(annotation(follower, PodRequeuer.TOUCH)).isNotEmpty();
        assertThat(offered(follower)).containsExactly("a");
        assertThat(outcome(replica.bind(follower, "a"))).isEmpty();
        assertThat(cards(follower)).isEqualTo(cards(partner));
    }

    @Test
    void aPodIsWokenForAnotherNodeWhenItsLastPartnerEnds() {
        JsonNode partner = run(nvidia("partner", 16_000).label("app", "model"), "b");
        JsonNode pod = seen(model("p").annotate(WITH, "app=model"));
        assertThat(passing(replica, pod, "a")).isEmpty();
        store.delete(now(partner));
        time.run(2_000);

        assertThat(annotation(pod, PodRequeuer.TOUCH)).isNotEmpty();
        assertThat(passing(replica, pod, "a")).containsExactly("a");
    }

    @Test
    void everyCardOfAPodMustHoldAPartner() {
        run(model("partner"), "a");
        JsonNode wide = seen(PodFixture.pod("wide", Keys.NVIDIA, 2)
                .limit(Keys.NVIDIA_MEMORY, 1_000)
                .annotate(WITH, "app=model"));
        assertThat(refusal(replica, wide, "a")).contains("device-affinity");

        run(model("second").annotate(APART, "app=model"), "a");
        assertThat(refusal(replica, wide, "a")).isEmpty();
    }

    @Test
    void aChangedLabelCountsForThePodsThatComeLater() {
        JsonNode running = run(model("running"), "b");
        JsonNode shy = seen(nvidia("shy", 1_000).annotate(APART, "app=model"));
        assertThat(offered(shy)).containsExactly("a");

        store.edit(running, it -> it.withObject("/metadata/labels").put("app", "other"));
        time.run(100);
        assertThat(offered(shy)).containsExactly("a", "b");
    }

    @Test
    void anUnlocatedPodRepelsFromEveryCardAndAttractsToNone() {
        running(model("unlocated").spec("nodeName", "a"));

        assertThat(offered(seen(nvidia("shy", 1_000).annotate(APART, "app=model"))))
                .containsExactly("b");
        assertThat(offered(seen(model("follower").annotate(WITH, "app=model")))).isEmpty();
    }

    @Test
    void whereTheKubeletPicksWholeCardsAreApartButReplicasMayNotBe() {
        world.addNode(NodeFixture.plain("whole").resource(Keys.NVIDIA, 4));
        world.addNode(NodeFixture.plain("sliced").resource(Keys.NVIDIA, 4).label("nvidia.com/gpu.replicas", "4"));
        Stream.of("whole", "sliced")
                .forEach(node -> running(PodFixture.pod("on-" + node, Keys.NVIDIA, 1)
                        .label("app", "model")
                        .spec("nodeName", node)));

        JsonNode shy = seen(PodFixture.pod("shy", Keys.NVIDIA, 1).annotate(APART, "app=model"));
        JsonNode follower = seen(PodFixture.pod("follower", Keys.NVIDIA, 1).annotate(WITH, "app=model"));
        assertThat(passing(replica, shy, "whole", "sliced")).containsExactly("whole");
        assertThat(passing(replica, follower, "whole", "sliced")).isEmpty();
    }

    @Test
    void heldAndNominatedPodsRepel() {
        JsonNode held = seen(model("held").label("scheduling.x-k8s.io/pod-group", "g"));
        passing(replica, held, "b");
        JsonNode shy = seen(nvidia("shy", 1_000).annotate(APART, "app=model"));
        assertThat(outcome(replica.bind(shy, "b"))).contains("anti-affinity");

        store.delete(held);
        store.edit(
                seen(model("nominated")), it -> it.withObjectProperty("status").put("nominatedNodeName", "b"));
        time.run(100);
        assertThat(offered(shy)).containsExactly("a");
    }

    @Test
    void anEvictedPodNoLongerRepelsAndAPartnerIsSpared() {
        run(model("avoided"), "b");
        run(nvidia("partner", 1_000).label("role", "partner"), "b");
        PodInfo pod = World.VENDORS.pod(
                seen(nvidia("p", 1_000).annotate(APART, "app=model").annotate(WITH, "role=partner")));
        NodeView node = replica.cache().view("b");
        PodEvaluation evaluation = replica.replica.evaluator().evaluate(pod);

        List<PodInfo> victims = VictimSearch.podsInTheWay(node, evaluation, pod, other -> true);
        assertThat(victims).extracting(victim -> victim.facts().name()).containsExactly("avoided");
        assertThat(evaluation.fits(node.without(Set.of(victims.get(0).uid())))).isTrue();
        assertThat(evaluation.fits(node.without(
                        node.boundPods().stream().map(each -> each.pod().uid()).collect(Collectors.toSet()))))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {WITH, APART})
    void aFaultySelectorIsRefusedWithItsNameAndTheForm(String key) {
        assertThat(refusal(replica, seen(model("p").annotate(key, "app in model")), "a"))
                .contains(key, "a label selector, such as");
    }

    private JsonNode run(PodFixture fixture, String node) {
        JsonNode pod = seen(fixture);
        assertThat(outcome(replica.bind(pod, node))).isEmpty();
        time.run(5_000);
        return pod;
    }

    private List<String> cards(JsonNode pod) {
        return Json.parse(annotation(pod, Keys.RECORD)).findValuesAsString("id");
    }

    private List<String> offered(JsonNode pod) {
        return passing(replica, pod, "a", "b");
    }

    private JsonNode seen(PodFixture fixture) {
        JsonNode pod = add(fixture);
        time.run(100);
        return pod;
    }

    private static PodFixture model(String name) {
        return nvidia(name, 1_000).label("app", "model");
    }
}
