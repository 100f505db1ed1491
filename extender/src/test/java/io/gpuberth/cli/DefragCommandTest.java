package io.gpuberth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Installation;
import io.gpuberth.report.defrag.DefragReport;
import io.gpuberth.report.defrag.MoveSnapshot;
import io.gpuberth.scheduler.evaluate.MovePlan;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Unless a test says otherwise, the pod "web" on the node "from" could join the pod "fixed" on the node "to". */
class DefragCommandTest {
    private static final String EXAMPLE = "--cluster-file=../deploy/examples/scattered-cluster.yaml";

    @TempDir
    Path folder;

    private final ObjectNode from =
            NodeFixture.nvidia("from", 2, 16000).label("zone", "a").build();
    private final ObjectNode to =
            NodeFixture.nvidia("to", 2, 16000).label("zone", "b").build();
    private final ObjectNode web = controlled(running("web", "from", 0, 4000));
    private final ObjectNode fixed = running("fixed", "to", 0, 4000);
    private final List<JsonNode> objects = new ArrayList<>(List.of(from, to, web, fixed));

    @Test
    void theJsonGivesEachMoveWithItsDevices() {
        JsonNode plan = plan();

        assertThat(plan.path("items"))
                .isEqualTo(yaml("[{namespace: default, name: web, from: from, to: to, devices: [GPU-to-0]}]"));
        assertThat(plan.path("freedGpus").asInt()).isEqualTo(2);
    }

    @ParameterizedTest(name = "{1} {0}")
    @CsvSource(delimiter = '|', textBlock = """
            {metadata: {ownerReferences: []}} | no_controller
            {metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}} | belongs_to_node
            {metadata: {ownerReferences: [{kind: Node, controller: true}], annotations: {gpuberth.io/movable: "true"}}} | belongs_to_node
            {metadata: {ownerReferences: [{kind: Workflow, controller: true}]}} | unknown_controller
            {metadata: {ownerReferences: [{kind: Job, controller: true}]}} | unknown_controller
            {metadata: {ownerReferences: [{kind: Workflow, controller: true}], annotations: {gpuberth.io/movable: "true"}}} | moves
            {metadata: {annotations: {gpuberth.io/movable: "false"}}} | opted_out
            {metadata: {annotations: {gpuberth.io/movable: never}}} | opted_out
            {metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}} | opted_out
            {metadata: {annotations: {karpenter.sh/do-not-disrupt: 5m, gpuberth.io/movable: "true"}}} | opted_out
            {metadata: {annotations: {karpenter.sh/do-not-evict: "true"}}} | opted_out
            {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}} | in_transition
            {metadata: {annotations: {hami.io/vgpu-devices-allocated: ""}}} | unreadable
            {metadata: {annotations: {gpuberth.io/group-size: "2"}}} | group
            {metadata: {labels: {kueue.x-k8s.io/pod-group-name: g}}} | group
            {metadata: {annotations: {gpuberth.io/use-devices: GPU-from-0}}} | pinned
            {metadata: {annotations: {gpuberth.io/device-affinity: app=fixed}}} | device_affinity
            {spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}}} | pod_affinity
            {spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}}} | pod_affinity
            {spec: {affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}}} | moves
            {spec: {topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]}} | topology_spread
            {spec: {topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}]}} | moves
            {spec: {initContainers: [{name: i, ports: [{hostPort: 80}]}]}} | host_port
            {spec: {resourceClaims: [{name: c}]}} | resource_claim
            {spec: {volumes: [{name: v, hostPath: {path: /data}}]}} | volume
            {spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: unknown}}]}} | volume
            {spec: {volumes: [{name: v, emptyDir: {}}]}} | moves
            {spec: {nodeSelector: {zone: a}}} | no room
            {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: NotIn, values: [b]}]}]}}}}} | no room
            {spec: {overhead: {example.com/nic: 1}}} | no room
            {metadata: {annotations: {nvidia.com/nouse-gputype: A10}}} | no room
            """)
    void aPodMovesOnlyIfItsOwnRulesAllow(String change, String outcome) {
        merge(web, yaml(change));

        assertThat(outcome()).isEqualTo(outcome);
    }

    @ParameterizedTest(name = "{0}")
    @ValueSource(
            strings = {
                "{spec: {unschedulable: true}}",
                "{spec: {taints: [{key: k, effect: NoSchedule}]}}",
                "{status: {conditions: [{type: Ready, status: Unknown}]}}",
                "{status: {allocatable: {pods: 1}}}",
                "{status: {allocatable: {cpu: 1500m}}}",
                "{status: {allocatable: {memory: 1500Mi}}}",
                "{metadata: {annotations: {hami.io/device-cordon: 'GPU-to-0,GPU-to-1'}}}"
            })
    void noPodGoesToANodeThatWouldRefuseIt(String change) {
        merge(to, yaml(change));

        assertThat(outcome()).isEqualTo("no room");
    }

    @ParameterizedTest(name = "{1} {0}")
    @CsvSource(delimiter = '|', textBlock = """
            {spec: {}} | moves
            {spec: {backoffLimit: 0}} | job_would_fail
            {spec: {backoffLimit: 2}, status: {failed: 2}} | job_would_fail
            {spec: {backoffLimitPerIndex: 0, completions: 4}} | job_would_fail
            {spec: {}, status: {succeeded: 1}} | job_would_fail
            {spec: {backoffLimit: 0, podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}, {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}} | moves
            {spec: {podFailurePolicy: {rules: [{action: FailJob, onPodConditions: [{type: DisruptionTarget}]}]}}} | job_would_fail
            {spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [1]}}, {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}} | job_would_fail
            {spec: {template: {spec: {nodeName: from}}}} | pinned
            {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}} | no_controller
            """)
    void aJobsPodMovesOnlyIfTheJobWouldReplaceIt(String job, String outcome) {
        web.withObject("/metadata/ownerReferences/0").put("kind", "Job");
        objects.add(merge((ObjectNode) yaml("{kind: Job, metadata: {name: owner, uid: owner}}"), yaml(job)));

        assertThat(outcome()).isEqualTo(outcome);
    }

    @ParameterizedTest(name = "{1} {0}")
    @CsvSource(delimiter = '|', textBlock = """
            {spec: {accessModes: [ReadWriteMany]}} | moves
            {spec: {accessModes: [ReadWriteOnce]}} | volume
            {spec: {accessModes: [ReadWriteMany], nodeAffinity: {}}} | volume
            """)
    void aClaimMovesOnlyIfItsVolumeServesEveryNode(String volume, String outcome) {
        merge(web, yaml("{spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}"));
        objects.add(yaml("{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: pv}}"));
        objects.add(merge((ObjectNode) yaml("{kind: PersistentVolume, metadata: {name: pv}}"), yaml(volume)));

        assertThat(outcome()).isEqualTo(outcome);
    }

    @ParameterizedTest(name = "{0} allowed")
    @CsvSource({"0, disruption_budget", "1, no room", "2, moves"})
    void aWholePlanKeepsToADisruptionBudget(int allowed, String outcome) {
        objects.add(controlled(running("second", "from", 1, 4000)));
        objects.add(yaml(
                "{kind: PodDisruptionBudget, metadata: {name: all}, spec: {selector: {}}, status: {disruptionsAllowed: "
                        + allowed + "}}"));

        assertThat(outcome()).isEqualTo(outcome);
    }

    @Test
    void earlierMovesCountAgainstTheTargetsTotals() {
        objects.add(controlled(running("second", "from", 1, 4000)));
        merge(to, yaml("{status: {allocatable: {pods: 2}}}"));

        assertThat(outcome()).isEqualTo("no room");
    }

    @ParameterizedTest(name = "against {0}")
    @CsvSource({"web, no room", "other, moves"})
    void aPodElsewhereInTheZoneCanRepel(String app, String outcome) {
        objects.add(NodeFixture.plain("cpu").label("zone", "b").build());
        objects.add(merge(
                PodFixture.pod("shy").spec("nodeName", "cpu").build(),
                yaml(
                        "{spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: "
                                + app + "}}}]}}}}")));

        assertThat(outcome()).isEqualTo(outcome);
    }

    @Test
    void deviceAntiAffinityChoosesTheCard() {
        merge(fixed, yaml("{metadata: {annotations: {gpuberth.io/device-anti-affinity: app=web}}}"));

        assertThat(plan().at("/items/0/devices")).isEqualTo(yaml("[GPU-to-1]"));
    }

    @Test
    void aFullQuotaCoversAMoveAndAPodWithoutGpusLeavesANodeIdle() {
        objects.add(yaml("{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {limits.nvidia.com/gpumem: 8000}}}"));
        objects.add(PodFixture.pod("logs").spec("nodeName", "from").build());

        assertThat(plan().path("emptiedNodes")).isEqualTo(yaml("[from]"));
    }

    @Test
    void onlyThePodsOfTheNamespaceMoveWithinTheLimit() {
        merge(web, yaml("{metadata: {namespace: serving}}"));

        assertThat(plan().path("items")).isEmpty();
        assertThat(plan("-n", "serving").path("items")).hasSize(1);
        assertThat(plan("-A").path("items")).hasSize(1);
        assertThat(plan("-A", "--max-moves=0").path("items")).isEmpty();
    }

    @Test
    void gpushareNamesTheCardAndTheKubeletPicksForAmd() {
        objects.clear();
        for (String node : List.of("from", "to")) {
            objects.add(NodeFixture.gpushare("share-" + node, 1, 16).build());
            objects.add(
                    NodeFixture.plain("amd-" + node).resource("amd.com/gpu", 2).build());
            for (PodFixture pod : List.of(
                    PodFixture.placedByGpushare("share-" + node, "share-" + node, 0, 4)
                            .annotate(Keys.SHARE_ASSIGNED, "true"),
                    PodFixture.pod("amd-" + node, "amd.com/gpu", 1).spec("nodeName", "amd-" + node))) {
                objects.add(node.equals("from") ? controlled(pod.build()) : pod.build());
            }
        }

        assertThat(plan().path("items"))
                .map(move -> move.path("to").asString() + move.path("devices"))
                .containsExactlyInAnyOrder("share-to[\"0\"]", "amd-to[]");
    }

    @Test
    void theDevicesOfADrainAreLeftForOthersOfTheSameNode() {
        Settings settings = Settings.load(Map.of(), Map.of());
        Vendors vendors = Wiring.vendors(settings);
        MemoryCluster cluster = MemoryCluster.of(ClusterFile.objects(objects, vendors.facts()));
        ClusterSession session = new ClusterSession(
                cluster,
                Installation.find(cluster),
                settings,
                vendors,
                Wiring.replicaOptions(settings).policies(),
                warning -> {});

        MovePlan plan = MoveSnapshot.take(session, "").search().moveOff("from", Set.of("GPU-from-0"), 9);

        assertThat(DefragReport.of(plan, "").items())
                .containsExactly(new DefragReport.MoveItem("default", "web", "from", "from", List.of("GPU-from-1")));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            --for=train --max-moves=0 | 3 | finds no moves that let default/train in within --max-moves 0
            --for=notebook            | 2 | pod default/notebook is not waiting: it is on a10-1
            --for=train -n=other      | 1 | pod other/train is not among the live pods; there is default/train
            --for=Train!              | 2 | is not a pod's name
            --max-moves=-1            | 2 | --max-moves: -1 is not 0 or more
            --max-moves=1             | 0 | 1 move would leave 2 more GPUs on idle nodes, by emptying a10-2.
            """)
    void theAnswerOrTheFaultIsNamed(String flags, int exitCode, String said) {
        CommandRun run = CommandRun.berth(("defrag " + EXAMPLE + " " + flags).split(" "));

        assertThat(run.out() + run.err()).contains(said);
        assertThat(run.exitCode()).isEqualTo(exitCode);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            {} | 1 move would let default/train in on from.
            {spec: {nodeSelector: {zone: b}}} | finds no moves
            {spec: {volumes: [{name: v, ephemeral: {}}]}} | it has a volume
            {metadata: {annotations: {gpuberth.io/movable: maybe}}} | annotation gpuberth.io/movable: "maybe" is not one of true, false
            """)
    void roomIsMadeOnlyWhereTheWaitingPodCouldGo(String change, String said) {
        objects.add(merge(PodFixture.pod("train", Keys.NVIDIA, 2).build(), yaml(change)));

        assertThat(plan("--for=train").path("summary").asString()).contains(said);
    }

    @Test
    void theWaitingPodsPartnerIsNotMovedAwayFromIt() {
        objects.add(PodFixture.pod("helper", Keys.NVIDIA, 1)
                .limit(Keys.NVIDIA_MEMORY, 14_000)
                .label("app", "web")
                .annotate("gpuberth.io/device-affinity", "app=web")
                .build());

        JsonNode plan = plan("--for=helper");

        assertThat(plan.path("items")).isEmpty();
        assertThat(plan.path("staying"))
                .map(pod ->
                        pod.path("name").asString() + " " + pod.path("reason").asString())
                .contains("web device_affinity");
    }

    /** What becomes of "web". */
    private String outcome() {
        JsonNode plan = plan();
        return plan.path("items").findValuesAsString("name").contains("web")
                ? "moves"
                : plan.path("staying")
                        .valueStream()
                        .filter(pod -> pod.path("name").asString().equals("web"))
                        .map(pod -> pod.path("reason").asString())
                        .findFirst()
                        .orElse("no room");
    }

    private JsonNode plan(String... flags) {
        Path file = folder.resolve("cluster.json");
        Json.MAPPER.writeValue(file, Map.of("kind", "List", "items", objects));
        CommandRun run = CommandRun.berth(
                Stream.concat(Stream.of("defrag", "-o=json", "--cluster-file=" + file), Stream.of(flags))
                        .toArray(String[]::new));
        assertThat(run.err()).isEmpty();
        return Json.parse(run.out());
    }

    private static ObjectNode running(String name, String node, int card, int mebibytes) {
        return PodFixture.pod(name, Keys.NVIDIA, 1)
                .limit(Keys.NVIDIA_MEMORY, mebibytes)
                .limit("cpu", 1)
                .limit("memory", "1Gi")
                .label("app", name)
                .spec("nodeName", node)
                .annotate(Keys.NVIDIA_ALLOCATED, "GPU-" + node + "-" + card + ",NVIDIA," + mebibytes + ",0:;")
                .build();
    }

    private static ObjectNode controlled(ObjectNode pod) {
        return merge(
                pod,
                yaml("{metadata: {ownerReferences: [{kind: ReplicaSet, name: owner, uid: owner, controller: true}]}}"));
    }

    private static ObjectNode merge(ObjectNode target, JsonNode change) {
        change.forEachEntry((key, value) ->
                target.set(key, value.isObject() ? merge(target.withObjectProperty(key), value) : value));
        return target;
    }

    private static JsonNode yaml(String text) {
        return YamlFile.parse("value: " + text).get(0).path("value");
    }
}
