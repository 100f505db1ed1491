package io.gpuberth.report.explain;

import static io.gpuberth.report.explain.ExplainedCluster.running;
import static io.gpuberth.report.explain.ExplainedCluster.share;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.AffinitySelectors;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Json;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Refusal;
import io.gpuberth.report.explain.Explanation.PodVerdict;
import io.gpuberth.report.explain.Explanation.PreemptionOutlook;
import io.gpuberth.report.explain.Explanation.PreemptionState;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ExplainerTest {
    private static final String QUOTA =
            "{kind: ResourceQuota, metadata: {name: %s}, spec: {hard: {limits.nvidia.com/gpumem: %d}}}";
    private static final String DRA = """
                {kind: DeviceClass, metadata: {name: gpus}, spec: {extendedResourceName: nvidia.com/gpu}}
                ---
                {kind: ResourceSlice, metadata: {name: s}, spec: {nodeName: dra, driver: gpu.nvidia.com, devices: [{name: d0}]}}
                """;

    /** The node n has one card of 16,000 MiB, of which the pod a holds 10,000. */
    private static ExplainedCluster busy() {
        return new ExplainedCluster().add(NodeFixture.nvidia("n", 1, 16_000)).add(running("a", "n", 0, 10_000));
    }

    private static ExplainedCluster underDra() {
        return new ExplainedCluster().add(NodeFixture.plain("dra")).add(DRA);
    }

    private static PodFixture whole() {
        return PodFixture.pod("p", Keys.NVIDIA, 1);
    }

    private static PodFixture member(String name) {
        return share(name, 6_000).annotate(GroupMembership.NAME, "g").annotate(GroupMembership.SIZE, "2");
    }

    private static PodFixture withClaim(PodFixture pod) {
        return pod.spec("volumes", List.of(Map.of("name", "v", "persistentVolumeClaim", Map.of("claimName", "data"))));
    }

    static Stream<Arguments> reasons() {
        ExplainedCluster scoped =
                busy().add(NodeFixture.plain("ours").label("berth", "on")).add(share("p", 100));
        scoped.scope = LabelSelector.parse("berth=on").orElseThrow();
        return Stream.of(
                arguments(busy().add(whole()), "no whole nvidia.com/gpu card is free"),
                arguments(
                        new ExplainedCluster()
                                .add(NodeFixture.plain("n").resource(Keys.NVIDIA, 1))
                                .add(PodFixture.pod("a", Keys.NVIDIA, 1).spec("nodeName", "n"))
                                .add(whole()),
                        "no whole nvidia.com/gpu card is free"),
                arguments(
                        busy().add(share("p", 9_000)
                                .container("b")
                                .limit(Keys.NVIDIA, 1)
                                .limit("nvidia.com/gpumem", 9_000)),
                        "the pod's containers together ask for more memory than the node's nvidia.com/gpu cards can give them"),
                arguments(
                        busy().add(QUOTA.formatted("q", 12_000)).add(share("p", 8_000)),
                        "not enough free memory on one nvidia.com/gpu card, and the namespace's quota on nvidia.com/gpumem would be exceeded"),
                arguments(
                        busy().add(NodeFixture.nvidia("idle", 1, 16_000))
                                .add(share("p", 8_000).onlyOn("n")),
                        "not enough free memory on one nvidia.com/gpu card"),
                arguments(
                        busy().edit("n", "/spec", "taints: [{key: team, effect: NoSchedule}]")
                                .add(share("p", 100)),
                        "the pod does not tolerate the taint team:NoSchedule"),
                arguments(
                        busy().add(withClaim(share("p", 100))),
                        "the PersistentVolumeClaim \"data\" does not exist in the namespace default"),
                arguments(
                        busy().add(member("p")).add(member("q")),
                        "the group \"g\" starts whole, and its 2 waiting pods do not all fit at once"),
                arguments(scoped, "no node within Berth's node-selector \"berth=on\" has devices of nvidia.com/gpu"),
                arguments(
                        underDra().add(share("p", 100)),
                        "a DRA driver serves the node's nvidia.com/gpu, and gives whole devices only, and the DeviceClass gpus makes the scheduler insist on nvidia.com/gpumem, which the node does not advertise"),
                arguments(
                        busy().add(DRA).add(share("p", 100)),
                        "the DeviceClass gpus makes the scheduler insist on nvidia.com/gpumem, which the node does not advertise"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource
    void reasons(ExplainedCluster cluster, String reason) {
        ExplainedCluster.ReadCluster read = cluster.read();
        Explanation explanation = read.explain("p");

        assertThat(read.listedReason("p")).isEqualTo(reason);
        assertThat(explanation.summary()).endsWithIgnoringCase(reason + ".");
        assertThat(explanation.verdict()).isEqualTo(PodVerdict.BLOCKED);
    }

    @Test
    void theSchedulersEventGetsTheSameWords() {
        ExplainedCluster.ReadCluster read = busy().add(whole()).read();
        Refusal refusal = read.evaluator()
                .evaluate(read.cache().vendors().pod(read.manifest("p")))
                .refusal(read.cache().view("n"));

        assertThat(RefusalMessages.forScheduler(refusal)).isEqualTo("Berth: " + read.listedReason("p"));
    }

    static Stream<Arguments> remedies() {
        return Stream.of(
                arguments(
                        "only the pods that free enough quota are named, wherever they run",
                        busy().add(running("small", "n", 0, 500))
                                .add(NodeFixture.nvidia("idle", 1, 16_000))
                                .add(QUOTA.formatted("q", 10_500))
                                .add(share("p", 8_000)),
                        List.of(
                                "Raise limits.nvidia.com/gpumem by 8000, to 18500, in the ResourceQuota default/q, and it fits on idle now.",
                                "It fits on idle once default/a ends.")),
                arguments(
                        "both keys of one quota are too low",
                        busy().add(
                                        "{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {limits.nvidia.com/gpumem: 3000, requests.nvidia.com/gpumem: 10000}}}")
                                .add(share("p", 4_000)),
                        List.of(
                                "Raise limits.nvidia.com/gpumem by 11000 and requests.nvidia.com/gpumem by 4000, to 14000, in the ResourceQuota default/q, and it fits on n now. No pod's end would free enough of the quota.")),
                arguments(
                        "no pod's end is enough, and two quotas are too low",
                        busy().add(QUOTA.formatted("q", 3_000))
                                .add(QUOTA.formatted("r", 10_000))
                                .add(share("p", 4_000)),
                        List.of(
                                "Raise limits.nvidia.com/gpumem by 11000, to 14000, in the ResourceQuota default/q, and also raise limits.nvidia.com/gpumem by 4000, to 14000, in the ResourceQuota default/r. Then it fits on n. No pod's end would free enough of the quota.")),
                arguments(
                        "a taint and too little room",
                        busy().edit("n", "/spec", "taints: [{key: team, effect: NoSchedule}]")
                                .add(share("p", 8_000)),
                        List.of("Add a toleration for the taint team, and also end default/a. Then it fits on n.")),
                arguments(
                        "a gate and too little room",
                        busy().add(share("p", 8_000).spec("schedulingGates", List.of(Map.of("name", "g")))),
                        List.of(
                                "After that, ask for at most nvidia.com/gpumem: 6000, and it fits on n.",
                                "After that, it fits on n once default/a ends.")),
                arguments(
                        "a partner must stay",
                        busy().edit("a", "/metadata/labels", "app: a")
                                .add(share("p", 8_000).annotate(AffinitySelectors.AFFINITY, "app=a")),
                        List.of(
                                "Ask for at most nvidia.com/gpumem: 6000, and it fits on n now.",
                                "Drop the annotation gpuberth.io/device-affinity, and also end default/a. Then it fits on n.")),
                arguments(
                        "a group must fit whole",
                        busy().add(member("p")).add(member("q")),
                        List.of("End default/a, and all 2 pods of its group fit.")),
                arguments(
                        "a node under pressure",
                        busy().edit(
                                        "n",
                                        "/spec",
                                        "taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]")
                                .add(share("p", 100)),
                        List.of()));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void remedies(String name, ExplainedCluster cluster, List<String> messages) {
        assertThat(cluster.explain("p").remedies()).extracting(Remedy::message).isEqualTo(messages);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /status | conditions: [{type: Ready, status: Unknown}]
            /spec   | taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]
            """)
    void aNodeThatIsNotReadyOffersNothingEvenToAPodThatToleratesIt(String pointer, String fields) {
        Explanation explanation = busy().edit("n", pointer, fields)
                .add(share("p", 100).spec("tolerations", List.of(Map.of("operator", "Exists"))))
                .explain("p");

        assertThat(explanation.summary()).endsWith("n: the node is not Ready.");
        assertThat(explanation.remedies()).isEmpty();
        assertThat(explanation.nodes())
                .singleElement()
                .satisfies(node -> assertThat(node.devices()).isEmpty());
    }

    @Test
    void whatOnlyTheSchedulerKnowsIsNoFit() {
        Explanation byDra = underDra().add(whole()).explain("p");
        Explanation refused = busy().add(withClaim(share("p", 100)))
                .edit(
                        "p",
                        "/status",
                        "conditions: [{type: PodScheduled, reason: Unschedulable, message: volume node affinity conflict}]")
                .explain("p");

        assertThat(byDra.summary()).startsWith("It may fit on dra, but a DRA driver serves the devices");
        assertThat(refused.summary()).startsWith("It may fit on n, but the scheduler found no node");
        assertThat(List.of(byDra, refused)).extracting(Explanation::verdict).containsOnly(PodVerdict.UNKNOWN);
    }

    @Test
    void nodesOutsideTheScopeAreCountedButGetNoRemedy() {
        ExplainedCluster cluster = busy().edit("n", "/metadata/labels", "berth: x")
                .add(NodeFixture.nvidia("theirs", 1, 16_000))
                .add(whole());
        cluster.scope = LabelSelector.parse("berth").orElseThrow();

        Explanation explanation = cluster.explain("p");

        assertThat(explanation.tally())
                .contains(new Explanation.BarrierCount(
                        1, "out_of_scope", false, "the node is outside Berth's node-selector"));
        assertThat(explanation.remedies()).extracting(Remedy::node).containsOnly("n");
    }

    @Test
    void amountsAreShownAsPeopleWriteThem() {
        assertThat(busy().add(whole().limit("nvidia.com/gpumem", "10k"))
                        .explain("p")
                        .asks()
                        .get(0)
                        .limits())
                .containsEntry("nvidia.com/gpumem", "10000");
    }

    private static PodFixture urgent() {
        return share("p", 8_000).spec("priority", 10);
    }

    static Stream<Arguments> preemption() {
        ExplainedCluster off = busy().add(urgent());
        off.preemption = false;
        ExplainedCluster offButShortOfCpu = busy().edit("a", "/spec/containers/0/resources/limits", "cpu: 64")
                .add(urgent().limit("cpu", 1));
        offButShortOfCpu.preemption = false;
        PodFacts waiting = busy().add(urgent())
                .edit("p", "/metadata", "uid: p")
                .read()
                .cache()
                .pod(ObjectRef.pod("default", "p"))
                .facts();
        ClusterCache cache = busy().edit("a", "/metadata", "uid: a")
                .edit("n", "/metadata", "uid: 'n'")
                .read()
                .cache();
        PodFacts victim = cache.pod(ObjectRef.pod("default", "a")).facts();
        ExplainedCluster planned = withUids(busy().add(urgent().annotate(
                        RoomPlan.KEY,
                        RoomPlan.preemption(waiting, "n", List.of(victim), Instant.EPOCH)
                                .text())));
        ExplainedCluster moving = withUids(busy().add(share("p", 8_000)));
        moving.object("n")
                .withObject("/metadata/annotations")
                .put(
                        RoomPlan.KEY,
                        RoomPlan.moves(
                                        cache.view("n").facts(),
                                        RoomPlan.PlanCause.DEFRAG,
                                        waiting,
                                        List.of(new RoomPlan.Victim(RoomPlan.PodIdentity.of(victim), null)),
                                        Instant.EPOCH)
                                .text());
        return Stream.of(
                arguments(busy().add(urgent()), PreemptionState.WILL_COME, "Berth would now evict default/a from n"),
                arguments(
                        offButShortOfCpu, PreemptionState.WILL_COME, "The scheduler would now evict default/a from n"),
                arguments(
                        busy().add(NodeFixture.nvidia("no-cpu", 1, 16_000))
                                .add(running("dear", "no-cpu", 0, 10_000)
                                        .limit("cpu", 64)
                                        .spec("priority", 1))
                                .add(urgent().limit("cpu", 1)),
                        PreemptionState.WILL_COME,
                        "Berth would now evict default/a from n"),
                arguments(planned, PreemptionState.UNDER_WAY, "Berth is evicting default/a from n"),
                arguments(moving, PreemptionState.UNDER_WAY, "Berth is moving default/a from n"),
                arguments(
                        busy().edit("a", "/metadata", "deletionTimestamp: '2026-01-01T00:00:00Z'")
                                .add(urgent())
                                .edit("p", "/status", "nominatedNodeName: 'n'"),
                        PreemptionState.UNDER_WAY,
                        "the scheduler is evicting default/a from n"),
                arguments(off, PreemptionState.WILL_NOT_COME, "the setting preemption is off"),
                arguments(busy().add(share("p", 8_000)), PreemptionState.WILL_NOT_COME, "no pod of lower priority"),
                arguments(
                        busy().edit("n", "/spec", "unschedulable: true").add(urgent()),
                        PreemptionState.WILL_NOT_COME,
                        "a node that it could use"),
                arguments(
                        busy().add(urgent().spec("preemptionPolicy", "Never")),
                        PreemptionState.WILL_NOT_COME,
                        "preemptionPolicy is Never"),
                arguments(
                        busy().add(urgent().limit("nvidia.com/gpumem", 20_000)),
                        PreemptionState.WILL_NOT_COME,
                        "would not make room"),
                arguments(
                        busy().add(QUOTA.formatted("q", 12_000)).add(urgent()),
                        PreemptionState.WILL_NOT_COME,
                        "to free quota"),
                arguments(
                        busy().add("{kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {}}}")
                                .add(urgent()),
                        PreemptionState.WILL_NOT_COME,
                        "disruption budget"),
                arguments(
                        busy().add(member("p").spec("priority", 10))
                                .add(member("q").spec("priority", 10)),
                        PreemptionState.WILL_COME,
                        "For its whole group"),
                arguments(
                        busy().add(member("p").spec("priority", 10))
                                .add(member("q").limit("nvidia.com/gpumem", 12_000)),
                        PreemptionState.WILL_NOT_COME,
                        "room for its whole group"),
                arguments(
                        new ExplainedCluster()
                                .add(NodeFixture.gpushare("n", 1, 16))
                                .add(PodFixture.placedByGpushare("a", "n", 0, 16))
                                .add(spreadMember("p"))
                                .add(spreadMember("q")),
                        PreemptionState.WILL_NOT_COME,
                        "allowed would make room for its whole group"),
                arguments(
                        busy().add(share("p", 8_000).spec("priorityClassName", "high")),
                        PreemptionState.UNKNOWN,
                        "PriorityClass \"high\""));
    }

    /** Berth cannot judge its spread, so it could preempt only on a node that the scheduler offers. */
    private static PodFixture spreadMember(String name) {
        return PodFixture.pod(name, Keys.GPU_MEM, 8)
                .spec("priority", 10)
                .spec(
                        "topologySpreadConstraints",
                        List.of(Map.of("topologyKey", "zone", "whenUnsatisfiable", "DoNotSchedule")))
                .annotate(GroupMembership.NAME, "g")
                .annotate(GroupMembership.SIZE, "2");
    }

    private static ExplainedCluster withUids(ExplainedCluster cluster) {
        Stream.of("a", "p", "n").forEach(name -> cluster.edit(name, "/metadata", "uid: '" + name + "'"));
        return cluster;
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource
    void preemption(ExplainedCluster cluster, PreemptionState state, String said) {
        Explanation explanation = cluster.explain("p");
        PreemptionOutlook outlook = explanation.preemption();
        boolean evicts = state == PreemptionState.WILL_COME || state == PreemptionState.UNDER_WAY;

        assertThat(outlook.message()).contains(said);
        assertThat(outlook)
                .isEqualTo(new PreemptionOutlook(
                        state, evicts ? "n" : "", evicts ? List.of("default/a") : List.of(), outlook.message()));
        assertThat(explanation.annotations()).doesNotContainKey(RoomPlan.KEY);
    }

    @Test
    void deviceAffinityIsNamedBesideALackOfMemory() {
        Explanation explanation = busy().add(share("p", 8_000).annotate("gpuberth.io/device-affinity", "app=none"))
                .explain("p");

        assertThat(explanation.summary()).contains("not enough free memory", "device-affinity");
    }

    @Test
    void theAntiAffinityOfARunningPodIsSaidToBeUnjudged() {
        Explanation explanation = busy().edit(
                        "a",
                        "/spec",
                        "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}")
                .add(share("p", 100))
                .explain("p");

        assertThat(explanation.notJudged())
                .singleElement()
                .asString()
                .contains("anti-affinity of its namespace's running pods");
    }

    @Test
    void aQuotaThatTheApiServerEnforcesIsSaidToBeUnjudged() {
        List<Explanation> answers = busy().add(
                        "{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.nvidia.com/gpu: 1}}}")
                .read()
                .explainFile(List.of(
                        share("p", 100).build(),
                        share("elsewhere", 100)
                                .build()
                                .set("metadata", Json.object().put("name", "p").put("namespace", "other"))));

        assertThat(answers)
                .extracting(Explanation::notJudged)
                .containsExactly(
                        List.of(
                                "whether the ResourceQuota q, with requests.nvidia.com/gpu: 1, lets the API server create it"),
                        List.of());
    }
}
