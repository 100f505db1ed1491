package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.server.ReplicaOptions;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

class ScaleUpTest extends Scripted {
    private static final String NAMESPACE = "scale-up";
    private static final String ZONE = "topology.kubernetes.io/zone";
    private static final String TYPE = "node.kubernetes.io/instance-type";
    private static final String IN_USE = "gpuberth.io/node-in-use";
    private static final String BY_BERTH = "1 Berth: not enough free memory";
    private static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

    private final List<String> created = new ArrayList<>();
    private JsonNode tenant;

    /** Node "full" has 12 free in all, but only 6 on each card. */
    @BeforeEach
    void aFragmentedNode() {
        ReplicaOptions usual = World.TUNING;
        world.options = new ReplicaOptions(
                usual.policies(),
                usual.schedulerTimeout(),
                usual.staleAfter(),
                usual.auditInterval(),
                usual.scope(),
                true,
                true,
                NAMESPACE,
                usual.room());
        world.addNode(gpushare("full", "a"));
        tenant = running(placedByGpushare("tenant-0", "full", 0, 10).label("app", "db"));
        running(placedByGpushare("tenant-1", "full", 1, 10));
        store.observePods((before, pod) -> {
            if (before.isMissingNode() && Store.ref(pod).namespace().equals(NAMESPACE)) {
                created.add(Store.ref(pod).name());
            }
        });
    }

    @Test
    void aPlaceholderAsksForAMachineOfTheSameKindThatIsNotInUse() {
        waiting(share("p").limit("cpu", 2).spec("tolerations", yaml("[{key: gpu, operator: Exists}]")), BY_BERTH);
        settle();

        assertThat(placeholders()).singleElement().satisfies(placeholder -> {
            assertThat(placeholder.at("/status/conditions/0/reason").asString()).isEqualTo("Unschedulable");
            assertThat(placeholder.at("/spec/tolerations")).isEqualTo(yaml("[{key: gpu, operator: Exists}]"));
            assertThat(placeholder.at("/spec/containers/0/resources"))
                    .isEqualTo(yaml("{requests: {cpu: 2000m, memory: '0'}, limits: {aliyun.com/gpu-mem: '10'}}"));
            assertThat(placeholder.at("/spec/affinity/podAntiAffinity").path(REQUIRED))
                    .isEqualTo(yaml(
                            "[{topologyKey: kubernetes.io/hostname, namespaceSelector: {}, labelSelector: {matchLabels: {"
                                    + IN_USE + ": 'true'}}}]"));
        });
        assertThat(askedLabels()).containsExactly(TYPE + " In [\"big\"]");
        assertThat(store.pods())
                .filteredOn(pod -> Store.nodeOf(pod).equals("full")
                        && pod.at("/metadata/labels").has(IN_USE))
                .hasSize(1);
    }

    @Test
    void nothingIsWrittenWhileNoNodeIsWanted() {
        List<JsonNode> before = store.pods();
        settle();

        assertThat(store.pods()).isEqualTo(before);
    }

    @Test
    void requestsAreWithdrawnAsRoomComesAndPodsGo() {
        List<JsonNode> pods = IntStream.range(0, 5)
                .mapToObj(i -> waiting(share("p" + i), BY_BERTH))
                .toList();
        settle();
        assertThat(placeholders()).hasSize(3);

        world.addNode(gpushare("new", "a"));
        time.run(3_000);
        assertThat(placeholders()).hasSize(2);

        store.delete(tenant);
        time.run(3_000);
        assertThat(placeholders()).hasSize(1);

        pods.forEach(store::delete);
        time.run(3_000);
        assertThat(placeholders()).isEmpty();
        assertThat(created).hasSize(3);
    }

    static Stream<PodFixture> podsThatNoNewNodeWouldHelp() {
        return Stream.of(
                pod("larger-than-a-card", Keys.GPU_MEM, 17),
                share("more-cpu-than-a-node").limit("cpu", 65),
                share("needs-another-resource").limit("example.com/nic", 1),
                share("pinned-to-a-node").onlyOn("full"),
                share("pinned-to-a-card").annotate("gpuberth.io/use-devices", "0"),
                share("pinned-by-field")
                        .spec(
                                "affinity",
                                yaml(
                                        "{nodeAffinity: {" + REQUIRED
                                                + ": {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [full]}]}]}}}")),
                share("pinned-to-a-pod").spec("affinity", podRule("podAffinity", "db", "kubernetes.io/hostname")),
                share("follows-an-absent-pod").spec("affinity", podRule("podAffinity", "absent", ZONE)),
                share("wants-another-pool").spec("nodeSelector", Map.of("pool", "other")),
                share("lacks-its-group").annotate("gpuberth.io/group", "g").annotate("gpuberth.io/group-size", "2"),
                share("needs-a-partners-card").annotate("gpuberth.io/device-affinity", "app=db"),
                share("expendable").spec("priority", -11),
                pod("fits-already", Keys.GPU_MEM, 6));
    }

    @ParameterizedTest
    @MethodSource
    void podsThatNoNewNodeWouldHelp(PodFixture pod) {
        waiting(pod, BY_BERTH);
        settle();

        assertThat(created).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"dedicated, 0", "node.kubernetes.io/not-ready, 1", "ToBeDeletedByClusterAutoscaler, 1"})
    void aNewNodeHasOnlyTheLastingTaintsOfItsModel(String taint, int nodes) {
        store.edit(
                store.node("full").orElseThrow(),
                node -> node.withArray("/spec/taints")
                        .addObject()
                        .put("key", taint)
                        .put("effect", "NoSchedule"));
        waiting(share("p"), BY_BERTH);
        settle();

        assertThat(placeholders()).hasSize(nodes);
    }

    @ParameterizedTest
    @CsvSource({"9000, 0", "10000, 1", "29000, 2", "90000, 3"})
    void onlyPodsWithinTheQuotaCount(long quota, int nodes) {
        closedNvidiaNode(NodeFixture.nvidia("n", 1, 16_000));
        store.create(SimulatedWorkload.quota("default", quota));
        IntStream.range(0, 3).forEach(i -> waiting(nvidia("p" + i, 10_000), BY_BERTH));
        settle();

        assertThat(placeholders()).hasSize(nodes);
    }

    @ParameterizedTest
    @CsvSource({"pool, 0", "karpenter.sh/nodepool, 1"})
    void aPodThatTheAutoscalerSeesByItselfGetsNoSecondNode(String label, int nodes) {
        closedNvidiaNode(NodeFixture.nvidia("n", 1, 16_000)
                .resource(Keys.NVIDIA_MEMORY, "1T")
                .label(label, "gpu"));
        waiting(nvidia("p", 10_000), "1 Insufficient cpu");
        settle();

        assertThat(placeholders()).hasSize(nodes);
    }

    @ParameterizedTest
    @CsvSource({ZONE + ", a, 1", "kubernetes.io/hostname, full, 0", "topology.topolvm.io/node, full, 0"})
    void aNewNodeMustReachThePodsVolume(String key, String value, int nodes) {
        world.addNode(gpushare("empty", "b"));
        store.create((ObjectNode) yaml(
                "{kind: PersistentVolume, metadata: {name: v}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}}"
                        .formatted(key, value)));
        store.create((ObjectNode)
                yaml("{kind: PersistentVolumeClaim, metadata: {name: c, namespace: default}, spec: {volumeName: v}}"));
        waiting(share("p").spec("volumes", yaml("[{name: data, persistentVolumeClaim: {claimName: c}}]")), BY_BERTH);
        settle();

        assertThat(placeholders()).hasSize(nodes);
        assertThat(askedLabels().contains(ZONE + " In [\"a\"]")).isEqualTo(nodes == 1);
    }

    @Test
    void aPodThatFollowsAnotherGetsANodeInItsZone() {
        world.addNode(gpushare("empty", "b"));
        waiting(share("p").spec("affinity", podRule("podAffinity", "db", ZONE)), BY_BERTH);
        settle();

        assertThat(askedLabels()).contains(ZONE + " In [\"a\"]");
    }

    @Test
    void aSpreadGetsOneNodeAtATimeInAZoneThatIsBehind() {
        world.addNode(gpushare("ahead", "b"));
        running(placedByGpushare("web-0", "ahead", 0, 1).label("app", "web"));
        JsonNode spread = yaml("[{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: " + ZONE
                + ", labelSelector: {matchLabels: {app: web}}}]");
        IntStream.range(1, 6)
                .forEach(i -> waiting(
                        share("web-" + i).label("app", "web").spec("topologySpreadConstraints", spread), BY_BERTH));
        settle();

        assertThat(placeholders()).hasSize(1);
        assertThat(askedLabels()).contains(ZONE + " NotIn [\"b\"]");
    }

    @Test
    void podsThatRepelEachOtherGetANodeEachWithoutNamingAnyNode() {
        IntStream.range(0, 2)
                .forEach(i -> waiting(
                        pod("db-" + i, Keys.GPU_MEM, 1)
                                .label("app", "db")
                                .spec("affinity", podRule("podAntiAffinity", "db", "kubernetes.io/hostname")),
                        BY_BERTH));
        settle();

        assertThat(placeholders()).hasSize(2);
        assertThat(askedLabels()).containsOnly(TYPE + " In [\"big\"]");
    }

    @Test
    void aGroupGetsANodeOnceItIsComplete() {
        Consumer<String> member = name -> waiting(
                share(name).annotate("gpuberth.io/group", "g").annotate("gpuberth.io/group-size", "2"), BY_BERTH);
        member.accept("first");
        settle();
        assertThat(created).isEmpty();

        member.accept("second");
        time.run(10_000);
        assertThat(placeholders()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"20000, 0", "40000, 4"})
    void aGroupGetsNodesOnlyIfTheQuotaCoversAllOfIt(long quota, int nodes) {
        closedNvidiaNode(NodeFixture.nvidia("n", 1, 16_000));
        store.create(SimulatedWorkload.quota("default", quota));
        // The fifth could only follow the others.
        IntStream.range(0, 5).forEach(i -> waiting(member(nvidia("g" + i, 10_000), 4), BY_BERTH));
        settle();

        assertThat(placeholders()).hasSize(nodes);
    }

    @ParameterizedTest
    @MethodSource("membersThatNoNodeTakes")
    void aGroupGetsNoNodeIfOneMemberCouldNotStart(PodFixture other) {
        waiting(member(share("g0"), 2), BY_BERTH);
        waiting(member(other, 2), BY_BERTH);
        settle();

        assertThat(created).isEmpty();
    }

    static Stream<PodFixture> membersThatNoNodeTakes() {
        return Stream.of(
                pod("larger-than-a-card", Keys.GPU_MEM, 17),
                share("pinned-to-a-full-card").annotate("gpuberth.io/use-devices", "0"),
                share("expendable").spec("priority", -11));
    }

    @Test
    void moreGroupsThanCanBePlannedAtOnceStillGetNodes() {
        for (int group = 0; group < 100; group++) {
            for (int size : List.of(9, 10)) {
                waiting(
                        member(pod("g" + group + "-" + size, Keys.GPU_MEM, size), 2)
                                .annotate("gpuberth.io/group", "g" + group),
                        BY_BERTH);
            }
        }
        settle();
        time.run(20_000);

        assertThat(placeholders()).hasSize(50);
    }

    @Test
    void aPinnedMemberWithRoomLetsItsGroupHaveANode() {
        waiting(member(share("g0"), 2), BY_BERTH);
        waiting(member(pod("g1", Keys.GPU_MEM, 6).annotate("gpuberth.io/use-devices", "0"), 2), BY_BERTH);
        settle();

        assertThat(placeholders()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"15000, 0", "20000, 1"})
    void quotaThatIsKeptForANominatedPodCounts(long quota, int nodes) {
        world.addNode(NodeFixture.nvidia("n", 1, 16_000));
        store.create(SimulatedWorkload.quota("default", quota));
        store.edit(
                waiting(nvidia("a", 10_000), BY_BERTH),
                it -> it.withObjectProperty("status").put("nominatedNodeName", "n"));
        waiting(nvidia("b", 10_000), BY_BERTH);
        settle();

        assertThat(placeholders()).hasSize(nodes);
    }

    @ParameterizedTest
    @CsvSource({"15000, 0", "90000, 1"})
    void roomAndQuotaThatAreHeldForASlowVolumeCount(long quota, int nodes) {
        world.addNode(NodeFixture.nvidia("n", 1, 16_000));
        store.create(SimulatedWorkload.quota("default", quota));
        apply(
                "{kind: PersistentVolumeClaim, metadata: {name: c, namespace: default, annotations: {volume.kubernetes.io/selected-node: 'n'}}}");
        add(nvidia("a", 10_000).spec("volumes", yaml("[{name: data, persistentVolumeClaim: {claimName: c}}]")));
        waiting(nvidia("b", 10_000), BY_BERTH);
        settle();

        assertThat(placeholders()).hasSize(nodes);
    }

    @Test
    void roomThatAStartedGroupCountsOnIsTakenAndItsMemberNeedsNoNode() {
        world.addNode(gpushare("new", "a"));
        JsonNode first = waiting(member(share("g0"), 2), BY_BERTH);
        waiting(member(share("g1"), 2), BY_BERTH);
        Instance replica = ready();
        assertThat(passing(replica, first, "full", "new")).containsExactly("new");
        assertThat(outcome(replica.bind(now(first), "new"))).isEmpty();
        time.run(10_000);
        assertThat(created).isEmpty();

        waiting(pod("a", Keys.GPU_MEM, 12), BY_BERTH);
        time.run(10_000);
        assertThat(placeholders())
                .singleElement()
                .satisfies(placeholder -> assertThat(Store.annotation(placeholder, "gpuberth.io/scale-up-for"))
                        .isEqualTo("default/a"));
    }

    @ParameterizedTest
    @CsvSource({"false, 2", "true, 1"})
    void anIdleNodeThatAGroupNeedsTooGetsAPlaceholderOfItsOwn(boolean inUse, int wanted) {
        world.addNode(gpushare("roomy", "a"));
        if (inUse) {
            running(placedByGpushare("small", "roomy", 0, 1));
        }
        IntStream.range(0, 4).forEach(i -> waiting(member(share("g" + i), 4), BY_BERTH));
        settle();
        assertThat(placeholders()).hasSize(wanted);

        world.addNode(gpushare("new", "a"));
        time.run(3_000);
        assertThat(placeholders()).isEmpty();
    }

    @Test
    void membersThatAvoidEachOtherNeedACardEach() {
        IntStream.range(0, 3)
                .forEach(i -> waiting(
                        member(pod("g" + i, Keys.GPU_MEM, 1), 3)
                                .label("app", "m")
                                .annotate("gpuberth.io/device-anti-affinity", "app=m"),
                        BY_BERTH));
        settle();

        assertThat(placeholders()).hasSize(1);
    }

    @Test
    void podsThatSelectEachOtherGetOnlyTheCardThatTheyMustShare() {
        IntStream.range(0, 8)
                .forEach(i -> waiting(
                        share("p" + i).label("app", "m").annotate("gpuberth.io/device-affinity", "app=m"), BY_BERTH));
        settle();

        assertThat(placeholders()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"3, 0", "5, 1", "9, 0"})
    void aGroupGetsANodeIfOnlyAnEmptyCardHoldsAMemberAndItsPartner(int size, int nodes) {
        waiting(
                member(pod("follower", Keys.GPU_MEM, size), 2).annotate("gpuberth.io/device-affinity", "app=m"),
                BY_BERTH);
        waiting(member(pod("leader", Keys.GPU_MEM, size), 2).label("app", "m"), BY_BERTH);
        settle();

        assertThat(placeholders()).hasSize(nodes);
    }

    @Test
    void theFirstOfPodsThatSelectEachOtherGetsANode() {
        waiting(share("p").label("pair", "one").annotate("gpuberth.io/device-affinity", "pair=one"), BY_BERTH);
        settle();

        assertThat(placeholders()).hasSize(1);
    }

    @Test
    void aPodForWhichRoomIsBeingMadeGetsNoNode() {
        JsonNode pod = waiting(share("p"), BY_BERTH);
        store.edit(pod, it -> it.withObjectProperty("status").put("nominatedNodeName", "full"));
        settle();

        assertThat(created).isEmpty();
    }

    @Test
    void replicasAgreeAndOneThatCannotReadWithdrawsNothing() {
        IntStream.range(0, 3).forEach(i -> waiting(share("p" + i), BY_BERTH));
        ready();
        settle();
        List<JsonNode> before = placeholders();

        ready().connection.refuseNext(20, 503);
        time.run(60_000);

        assertThat(placeholders()).hasSize(2).isEqualTo(before);
        assertThat(created).hasSize(2);
    }

    @Test
    void aPlaceholderThatACrashLeftUnmarkedIsFinishedAndAnOrphanIsDeleted() {
        JsonNode pod = waiting(share("p"), BY_BERTH);
        Instance first = ready();
        first.connection.before("patch status Pod", first.loop::kill);
        time.run(10_000);
        assertThat(placeholders())
                .singleElement()
                .matches(placeholder -> placeholder.at("/status/conditions").isEmpty());

        Instance second = settle();
        assertThat(placeholders())
                .singleElement()
                .matches(placeholder -> !placeholder.at("/status/conditions").isEmpty());

        second.loop.kill();
        store.delete(pod);
        JsonNode bystander = add(NAMESPACE, pod("bystander"));
        settle();
        assertThat(placeholders()).containsExactly(bystander);
    }

    private static NodeFixture gpushare(String name, String zone) {
        return NodeFixture.gpushare(name, 2, 16).label(ZONE, zone).label(TYPE, "big");
    }

    private void closedNvidiaNode(NodeFixture node) {
        world.addNode(node.annotate("hami.io/device-cordon", "GPU-n-0"));
    }

    private static PodFixture share(String name) {
        return pod(name, Keys.GPU_MEM, 10);
    }

    private static PodFixture member(PodFixture pod, int size) {
        return pod.annotate("gpuberth.io/group", "g").annotate("gpuberth.io/group-size", Integer.toString(size));
    }

    private static JsonNode podRule(String kind, String app, String key) {
        return yaml("{%s: {%s: [{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]}}"
                .formatted(kind, REQUIRED, key, app));
    }

    private static JsonNode yaml(String text) {
        return YAMLMapper.shared().readTree(text);
    }

    private JsonNode waiting(PodFixture pod, String message) {
        ObjectNode built = pod.build();
        built.withArray("/status/conditions")
                .addObject()
                .put("reason", "Unschedulable")
                .put("message", message);
        return store.create(built);
    }

    private Instance settle() {
        Instance replica = ready();
        time.run(10_000);
        return replica;
    }

    private List<JsonNode> placeholders() {
        return store.pods().stream()
                .filter(pod -> Store.ref(pod).namespace().equals(NAMESPACE))
                .toList();
    }

    private List<String> askedLabels() {
        return placeholders().stream()
                .flatMap(pod -> pod.at("/spec/affinity/nodeAffinity").findParents("operator").stream())
                .map(each -> each.path("key").asString() + " "
                        + each.path("operator").asString() + " " + each.path("values"))
                .toList();
    }
}
