package io.gpuberth.report.doctor;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.device.amd.AmdFixtures;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** One small cluster for each of doctor's findings that the other tests do not provoke. */
class FindingsTest {
    private static final String LONG_AGO = "2020-01-01T00:00:00Z";
    private static final ObjectNode SHARE = NodeFixture.gpushare("n", 2, 16).build();
    private static final ObjectNode NVIDIA = NodeFixture.nvidia("n", 1, 8000).build();
    private static final ObjectNode PROFILES =
            AmdFixtures.configMap(AmdFixtures.NAMESPACE, "config-manager-config", AmdFixtures.PROFILES);
    private static final String AMD_NAMESPACE = "{kind: Namespace, metadata: {name: kube-amd-gpu}}";
    private static final String DEVICE_CLASS =
            "{kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: nvidia.com/gpu}}";
    private static final String SLICE =
            "{kind: ResourceSlice, metadata: {name: s}, spec: {nodeName: n, driver: d, devices: [{name: a}]}}";
    private static final String SCHEDULER = CommandRun.berth(
                    "scheduler-config", "--scheduler-name=berth", "--score-cpu-pods", "-o", "json")
            .out();

    static Stream<Arguments> findings() {
        return Stream.of(
                row(
                        "settings",
                        "problem ConfigMap berth/berth: unknown setting \"node-polcy\". Did you mean node-policy? Correct",
                        settings("node-polcy: spread")),
                row(
                        "settings",
                        "problem ConfigMap berth/berth: log-level: \"loud\" is not",
                        settings("{node-polcy: spread, log-level: loud}")),
                row("settings", "problem ConfigMap berth/berth: ", settings("{")),
                row(
                        "settings",
                        "ok ConfigMap berth/berth has only valid",
                        settings("{version: 1, ui-listen: '', vendors: []}")),
                row(
                        "input",
                        "warning neither Kubernetes nor Berth enforces the quota key limits.nvidia.com/gpu, on: resourcequota default/q Write requests.nvidia.com/gpu.",
                        quota("limits.nvidia.com/gpu: 1")),
                row(
                        "input",
                        "warning annotation gpuberth.io/moveable is unknown, so it has no effect, on: pod default/p Did you mean",
                        inDefault(pod("p", Keys.NVIDIA, 1).annotate("gpuberth.io/moveable", "true"))),
                row(
                        "input",
                        "warning label gpuberth.io/repartition-ondemand is unknown",
                        NodeFixture.gpushare("n", 1, 16)
                                .label("gpuberth.io/repartition-ondemand", "true")
                                .build()),
                row("input", "ok ", NVIDIA, quota("limits.nvidia.com/gpumem: 1")),
                row("rbac", "ok no pod of Berth's was found"),
                row("rbac", "ok the service account berth/default has every right", replica("a", "True", "")),
                row(
                        "scheduler",
                        "warning some of Berth's pods are not ready: berth/b",
                        replica("a", "True", ""),
                        replica("b", "False", "")),
                row("scheduler", "problem no pod and no scheduler configuration shows"),
                row(
                        "scheduler",
                        "problem no scheduler is running under the name \"default-scheduler\"",
                        created(inDefault(pod("p", Keys.NVIDIA, 1)), LONG_AGO)),
                row(
                        "scheduler",
                        "problem the scheduler's last try ended in an error",
                        with(
                                inDefault(pod("p", Keys.NVIDIA, 1)),
                                "status",
                                "{conditions: [{type: PodScheduled, reason: SchedulerError}]}")),
                row(
                        "scheduler",
                        "warning since Berth was installed, device pods have reached nodes without it: default/p",
                        NVIDIA,
                        replica("a", "True", ""),
                        created(inDefault(pod("p", Keys.NVIDIA, 1).spec("nodeName", "n")), "2021-01-01T00:00:00Z")),
                row("scheduler-settings", "skipped no ConfigMap holds"),
                row(
                        "scheduler-settings",
                        "warning ConfigMap berth/berth: Berth's prioritize is not called",
                        scheduler(extenders -> ((ObjectNode) extenders.get(0)).remove("prioritizeVerb"))),
                row(
                        "scheduler-settings",
                        "problem ConfigMap berth/berth: the extender at \"other\" binds too",
                        scheduler(extenders ->
                                extenders.addObject().put("urlPrefix", "other").put("bindVerb", "bind"))),
                row(
                        "scheduler-settings",
                        "warning ConfigMap berth/berth: ignoredByScheduler stops preemption",
                        scheduler(extenders -> extenders
                                .at("/0/managedResources")
                                .forEach(each -> ((ObjectNode) each).put("ignoredByScheduler", true)))),
                row(
                        "cpu-pods",
                        "warning ConfigMap berth/berth: the entry for pods without devices is listed more than once",
                        scheduler(extenders -> extenders.add(extenders.get(1)))),
                row(
                        "other-schedulers",
                        "problem ConfigMap berth/berth also sends to the extender at \"other\"",
                        scheduler(extenders -> extenders
                                .addObject()
                                .put("urlPrefix", "other")
                                .putArray("managedResources")
                                .addObject()
                                .put("name", Keys.NVIDIA))),
                row(
                        "inventory",
                        "warning nvidia.com/gpu devices are unhealthy",
                        NVIDIA.toString().replace("health\\\":true", "health\\\":false")),
                row(
                        "inventory",
                        "warning nvidia.com/gpu cards are in mig mode",
                        NVIDIA.toString().replace("hami-core", "mig")),
                row(
                        "inventory",
                        "warning no ConfigMap of partition profiles",
                        amd("spx").build()),
                row(
                        "inventory",
                        "warning it is labelled gpuberth.io/repartition-on-demand, but has no",
                        PROFILES,
                        amd("spx").label(AmdKeys.ON_DEMAND, "true").build()),
                row(
                        "inventory",
                        "problem the partition state is repartitioning (it has an amd-dcm taint",
                        PROFILES,
                        with(
                                amd("spx")
                                        .label(AmdKeys.PROFILE_STATE, "failure")
                                        .build(),
                                "spec",
                                "{taints: [{key: amd-dcm, effect: NoExecute}]}")),
                row("dra", "problem a DRA driver and a device plugin both offer", NVIDIA, DEVICE_CLASS, SLICE),
                row(
                        "dra",
                        "problem the DeviceClass gpu maps nvidia.com/gpu, so the scheduler refuses shares",
                        NVIDIA,
                        DEVICE_CLASS),
                row(
                        "dra",
                        "ok the DeviceClass gpu maps nvidia.com/gpu; DRA serves it on 1 node",
                        NodeFixture.plain("n").build(),
                        DEVICE_CLASS,
                        SLICE),
                row("locks", "ok no stale node lock", NVIDIA),
                row(
                        "devices",
                        "warning a pod's device is unknown",
                        SHARE,
                        inDefault(pod("p", Keys.GPU_MEM, 4).spec("nodeName", "n"))),
                row(
                        "devices",
                        "warning a pod's record is odd",
                        SHARE,
                        inDefault(PodFixture.placedByGpushare("p", "n", 0, 4).annotate(Keys.RECORD, "{"))),
                row(
                        "devices",
                        "warning a namespace holds more than its quota allows: default/q",
                        NVIDIA,
                        quota("limits.nvidia.com/gpumem: 1"),
                        inDefault(pod("p", Keys.NVIDIA, 1).spec("nodeName", "n"))));
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource
    void findings(String check, String start, Object[] objects) {
        assertSays(PretendCluster.of(right -> true, objects), check, start);
    }

    static Stream<Arguments> anAmdNodeIsReportedOnceWithItsPartitionState() {
        return Stream.of(
                arguments(amd("spx"), "ok 8 devices"),
                arguments(
                        amd("spx").label(AmdKeys.PROFILE_STATE, "failure"),
                        "problem the partition state is failed (DCM reports"),
                arguments(
                        AmdFixtures.mi300x("n", "spx").label(AmdKeys.PROFILE_STATE, "failure"),
                        "problem the partition state is failed"),
                arguments(
                        amd("spx").label(AmdKeys.PROFILE_STATE, "in-progress"),
                        "warning the partition state is repartitioning (DCM is at work)"),
                arguments(amd("spx").resource(AmdKeys.GPU, 0), "problem the partition state is mismatch"),
                arguments(amd("cpx"), "problem the device plugin advertises"),
                arguments(amd("spx").annotate(AmdKeys.RUN, "{"), "problem annotation gpuberth.io/repartition"),
                arguments(
                        amd("spx").annotate("hami.io/node-amd-register", "[]"),
                        "warning the partition state is unsupported"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource
    void anAmdNodeIsReportedOnceWithItsPartitionState(NodeFixture node, String start) {
        assertThat(said(PretendCluster.of(right -> true, PROFILES, node.build()), "inventory"))
                .singleElement()
                .asString()
                .startsWith(start);
    }

    @ParameterizedTest(name = "{0} {1} {2}")
    @CsvSource(delimiter = '|', textBlock = """
        {}                          |                                             | create pods/eviction             | rbac.evict=true, or turn off preemption.
        preemption: false           |                                             | create pods/eviction             |
        {}                          | args: [--preemption=false]                  | create pods/eviction             |
        preemption: false           | args: [--automatic-defrag]                  | create pods/eviction             | turn off automatic-defrag.
        {}                          |                                             | get jobs.batch                   |
        automatic-defrag: true      |                                             | get jobs.batch                   | settings.automatic-defrag=true
        {}                          | env: [{name: BERTH_AUTOMATIC_DEFRAG, value: "true"}] | get replicasets.apps    | settings.automatic-defrag=true
        scale-up-namespace: more    |                                             | delete pods in more              | scaleUp.enabled=true
        {}                          |                                             | watch configmaps in kube-amd-gpu | rbac.amdNamespaces={kube-amd-gpu}
        repartition-on-demand: true |                                             | list events in kube-amd-gpu      | rbac.amdNamespaces={kube-amd-gpu}
        amd-profiles: absent/p      |                                             | list configmaps in absent        |
        """)
    void aMissingRightCountsWhileItsFeatureIsOn(String settings, String container, String missing, String remedy) {
        PretendCluster cluster = PretendCluster.of(
                right -> !right.toString().equals(missing),
                settings(settings),
                replica("a", "True", container == null ? "" : container),
                amd("spx").build(),
                AMD_NAMESPACE);

        Finding found = cluster.examine("rbac").get(0);

        assertThat(found.objects()).isEqualTo(remedy == null ? List.of() : List.of(missing));
        assertThat(found.remedy()).contains(remedy == null ? "" : remedy);
    }

    @Test
    void withoutAReplicaTheCallersOwnRightsAreNoProblem() {
        assertSays(PretendCluster.of(right -> false), "rbac", "skipped no pod of Berth's was found");
    }

    @Test
    void whatMayNotBeReadIsSkipped() {
        PretendCluster cluster = new PretendCluster(
                MemoryCluster.of(List.of(scheduler(extenders -> {}))),
                right -> true,
                Set.of("Lease", "MutatingWebhookConfiguration", "ResourceQuota"));

        assertSays(cluster, "scheduler", "skipped whether the scheduler berth has a leader");
        assertSays(cluster, "other-schedulers", "skipped whether HAMi's webhook is still there");
        assertSays(cluster, "input", "skipped");
    }

    @Test
    void aClusterFileHasNeitherRightsNorSchedulers(@TempDir Path folder) throws IOException {
        CommandRun run = doctor(folder, NVIDIA);

        assertThat(DoctorTest.findings(run, "rbac"))
                .singleElement()
                .asString()
                .startsWith("skipped a cluster file has no RBAC");
        assertThat(DoctorTest.findings(run, "scheduler"))
                .singleElement()
                .asString()
                .startsWith("skipped no pod in the file");
    }

    @Test
    void aFaultyDeclarationInTheConfigMapIsAProblem(@TempDir Path folder) throws IOException {
        CommandRun run = doctor(folder, settings("vendors: [{name: acme}]"));

        assertThat(DoctorTest.findings(run, "settings"))
                .singleElement()
                .asString()
                .startsWith("problem")
                .contains("acme");
        assertThat(run.exitCode()).isEqualTo(3);
    }

    @Test
    void aPodThatItsPluginNeverTookUp() {
        MemoryCluster withoutKubelet = new MemoryCluster(false);
        withoutKubelet.put(SHARE);
        withoutKubelet.put(with(
                inDefault(PodFixture.placedByGpushare("p", "n", 0, 4)),
                "status",
                "{conditions: [{type: PodScheduled, lastTransitionTime: '" + LONG_AGO + "'}]}"));

        assertSays(
                new PretendCluster(withoutKubelet, right -> true, Set.of()),
                "locks",
                "problem a device plugin has not taken up these pods");
    }

    private static CommandRun doctor(Path folder, JsonNode object) throws IOException {
        return CommandRun.berth(
                "doctor",
                "-o",
                "json",
                "--cluster-file=" + Files.writeString(folder.resolve("cluster.json"), object.toString()));
    }

    private static void assertSays(PretendCluster cluster, String check, String start) {
        assertThat(said(cluster, check)).anyMatch(finding -> finding.startsWith(start), start);
    }

    private static List<String> said(PretendCluster cluster, String check) {
        return cluster.examine(check).stream()
                .map(finding -> finding.severity().label() + " " + finding.message() + " " + finding.remedy())
                .toList();
    }

    private static Arguments row(String check, String start, Object... objects) {
        return arguments(check, start, objects);
    }

    private static NodeFixture amd(String profile) {
        return AmdFixtures.mi300x("n", profile).resource(AmdKeys.GPU, 8);
    }

    private static ObjectNode inDefault(PodFixture fixture) {
        ObjectNode pod = fixture.build();
        pod.withObject("/metadata").put("namespace", "default");
        return pod;
    }

    private static ObjectNode created(ObjectNode pod, String time) {
        pod.withObject("/metadata").put("creationTimestamp", time);
        return pod;
    }

    private static ObjectNode with(ObjectNode object, String field, String yaml) {
        return object.set(field, YamlFile.parse(yaml).get(0));
    }

    private static String quota(String hard) {
        return "{kind: ResourceQuota, metadata: {name: q, namespace: default}, spec: {hard: {" + hard + "}}}";
    }

    private static String replica(String name, String ready, String container) {
        return """
        kind: Pod
        metadata: {name: %s, namespace: berth, creationTimestamp: "%s", labels: {app.kubernetes.io/name: berth}}
        spec: {containers: [{name: berth, %s}]}
        status: {conditions: [{type: Ready, status: "%s"}]}
        """.formatted(name, LONG_AGO, container, ready);
    }

    private static ObjectNode settings(String text) {
        return configMap("settings.yaml", text);
    }

    private static ObjectNode scheduler(Consumer<ArrayNode> editExtenders) {
        JsonNode config = Json.parse(SCHEDULER);
        editExtenders.accept(config.withArray("/extenders"));
        return configMap("scheduler.yaml", config.toString());
    }

    private static ObjectNode configMap(String file, String text) {
        ObjectNode configMap = with(
                Json.object().put("kind", "ConfigMap"),
                "metadata",
                "{name: berth, namespace: berth, labels: {app.kubernetes.io/name: berth}}");
        configMap.putObject("data").put(file, text);
        return configMap;
    }
}
