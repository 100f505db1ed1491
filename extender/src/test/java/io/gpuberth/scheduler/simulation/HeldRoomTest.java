package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.YamlFile;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class HeldRoomTest extends Scripted {
    private static final String GANG = "scheduling.x-k8s.io/pod-group";
    private Instance replica;

    @BeforeEach
    void twoNodesOfOneCard() {
        world.addNode(NodeFixture.nvidia("a", 1, 16_000).label("topology.kubernetes.io/zone", "east"));
        world.addNode(NodeFixture.nvidia("b", 1, 16_000).label("topology.kubernetes.io/zone", "west"));
        replica = ready();
    }

    @Test
    void podsThatWaitForVolumesAreEachGivenRoomOfTheirOwn() {
        List<JsonNode> pods =
                Stream.of("p", "q", "r").map(name -> seen(withVolume(name))).toList();

        assertThat(pods.stream().map(this::offered)).containsExactly(List.of("a"), List.of("b"), List.of());
        time.run(60_000);
        assertThat(outcome(replica.bind(pods.get(1), "b"))).isEmpty();
        assertThat(outcome(replica.bind(pods.get(0), "a"))).isEmpty();
    }

    @Test
    void aPodWhoseVolumeExistsGetsEveryNodeAndHoldsNothing() {
        claim("p", "{volumeName: disk}", "");

        assertThat(offered(seen(withVolume("p")))).containsExactly("a", "b");
        assertThat(offered(seen(card("other")))).containsExactly("a", "b");
    }

    @Test
    void aSecondFilterMovesTheHoldInsteadOfAddingOne() {
        JsonNode pod = seen(withVolume("p"));
        offered(pod);

        assertThat(passing(replica, pod, "b")).containsExactly("b");
        assertThat(offered(seen(card("other")))).containsExactly("a");
    }

    @Test
    void deletingThePodGivesTheRoomBackAndWakesOthers() {
        JsonNode pod = seen(withVolume("p"));
        JsonNode other = seen(card("other"));
        offered(pod);
        assertThat(passing(replica, other, "a")).isEmpty();

        store.delete(pod);
        time.run(1_000);

        assertThat(annotation(other, PodRequeuer.TOUCH)).isNotEmpty();
        assertThat(offered(other)).containsExactly("a", "b");
    }

    @Test
    void aVolumeThatIsBeingMadeHoldsTheRoomForHoursAndAcrossARestart() {
        JsonNode pod = seen(withVolume("p"));
        offered(pod);
        claim("p", "{}", "a");
        JsonNode other = seen(card("other"));
        time.run(3_600_000);
        assertThat(offered(other)).containsExactly("b");

        replica.loop.kill();
        replica = ready();

        assertThat(offered(other)).containsExactly("b");
        assertThat(outcome(replica.bind(other, "a"))).contains("no whole nvidia.com/gpu card is free");
        assertThat(outcome(replica.bind(pod, "a"))).isEmpty();
    }

    @Test
    void everyReplicaKeepsTheRoomFromTheVolumesEndToTheBind() {
        JsonNode pod = seen(withVolume("p"));
        JsonNode other = seen(card("other"));
        claim("p", "{}", "a");
        time.run(100);

        claim("p", "{volumeName: disk}", "a");
        time.run(5_000);

        assertThat(offered(other)).containsExactly("b");
        assertThat(outcome(replica.bind(pod, "a"))).isEmpty();
    }

    @Test
    void aPodThatDoesNotFollowItsVolumeSoonLosesTheRoom() {
        seen(withVolume("p"));
        claim("p", "{}", "a");
        time.run(100);

        claim("p", "{volumeName: disk}", "a");
        time.run(62_000);

        assertThat(offered(seen(card("other")))).containsExactly("a", "b");
    }

    @Test
    void theHoldMovesToTheNodeThatTheClaimNames() {
        assertThat(offered(seen(withVolume("p")))).containsExactly("a");
        JsonNode other = seen(card("other"));

        // Another replica had the next filter call.
        claim("p", "{}", "b");
        time.run(100);
        assertThat(offered(other)).containsExactly("a");

        claim("p", "{volumeName: disk}", "b");
        time.run(5_000);
        assertThat(offered(other)).containsExactly("a");
    }

    @Test
    void aProvisionerThatGivesUpEndsTheHold() {
        offered(seen(withVolume("p")));
        claim("p", "{}", "a");
        time.run(2_000);

        claim("p", "{}", "");
        time.run(2_000);

        assertThat(offered(seen(card("other")))).containsExactly("a", "b");
    }

    @Test
    void aHoldForAPodThatTheWatchNeverShowsEndsSoon() {
        JsonNode pod = add(withVolume("p"));
        store.delete(pod);
        JsonNode other = seen(card("other"));
        replica.filter(pod, List.of("a"));
        time.run(10);
        assertThat(offered(other)).containsExactly("b");

        time.run(12_000);

        assertThat(offered(other)).containsExactly("a", "b");
    }

    @Test
    void aRejectedGangMemberGivesItsRoomBack() {
        JsonNode member = seen(card("m").label(GANG, "g"));
        JsonNode other = seen(card("other"));
        offered(member);
        assertThat(offered(other)).containsExactly("b");

        markUnschedulable(member, "rejected due to timeout after waiting 1m0s at plugin Coscheduling");
        time.run(100);

        assertThat(offered(other)).containsExactly("a", "b");
    }

    @Test
    void aGangThatCannotBeCompletedHoldsRoomOnlyBriefly() {
        Stream.of("m1", "m2", "m3")
                .forEach(name -> offered(seen(card(name).spec("schedulingGroup", Map.of("podGroupName", "g")))));
        JsonNode other = seen(card("other"));
        assertThat(offered(other)).isEmpty();

        time.run(32_000);

        assertThat(offered(other)).containsExactly("a", "b");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{nodeAffinity: {%s: [{weight: 1, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [west]}]}}]}}",
                "{podAntiAffinity: {%s: [{weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}}]}}"
            })
    void theOneNodeFollowsThePodsOwnPreferences(String affinity) {
        assertThat(outcome(replica.bind(seen(nvidia("first", 1_000).label("app", "db")), "a")))
                .isEmpty();
        time.run(5_000);
        PodFixture plain = nvidia("plain", 1_000).label(GANG, "g");
        PodFixture choosy = nvidia("choosy", 1_000)
                .label(GANG, "g")
                .spec(
                        "affinity",
                        YamlFile.parse(affinity.formatted("preferredDuringSchedulingIgnoredDuringExecution"))
                                .get(0));

        assertThat(offered(seen(plain))).containsExactly("a");
        assertThat(offered(seen(choosy))).containsExactly("b");
    }

    @Test
    void aNodeInNoZoneIsTheLastChoiceOfAPodThatSpreadsOverZones() {
        world.addNode(NodeFixture.nvidia("zoneless", 1, 16_000));
        assertThat(outcome(replica.bind(seen(nvidia("first", 1_000).label("app", "db")), "a")))
                .isEmpty();
        time.run(5_000);
        JsonNode spread = YamlFile.parse(
                        "{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: db}}}")
                .get(0);
        JsonNode pod = seen(nvidia("p", 1_000).label(GANG, "g").spec("topologySpreadConstraints", List.of(spread)));

        assertThat(passing(replica, pod, "a", "zoneless")).containsExactly("a");
    }

    private List<String> offered(JsonNode pod) {
        return passing(replica, pod, "a", "b");
    }

    private JsonNode seen(PodFixture fixture) {
        JsonNode pod = add(fixture);
        time.run(100);
        return pod;
    }

    private void claim(String name, String spec, String selectedNode) {
        apply(
                "{kind: PersistentVolumeClaim, metadata: {name: %s, namespace: default, annotations: {volume.kubernetes.io/selected-node: '%s'}}, spec: %s}"
                        .formatted(name, selectedNode, spec));
    }

    private static PodFixture card(String name) {
        return PodFixture.pod(name, Keys.NVIDIA, 1);
    }

    private static PodFixture withVolume(String name) {
        return card(name)
                .spec("volumes", List.of(Map.of("name", "data", "persistentVolumeClaim", Map.of("claimName", name))));
    }
}
