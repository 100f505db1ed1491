package io.gpuberth.report.doctor;

import static io.gpuberth.report.doctor.DoctorTest.findings;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Installation;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Doctor on a cluster where HAMi's scheduler runs beside a confined Berth. */
class TrialTest {
    private static final String TRIAL = "node-selector: by=berth";
    private static final String HAMIS_NODES = "--node-label-selector=by=hami";

    @TempDir
    Path folder;

    private final List<JsonNode> objects = new ArrayList<>(List.of(
            NodeFixture.nvidia("ours", 1, 16_000)
                    .label("by", "berth")
                    .label("gpu", "on")
                    .build(),
            NodeFixture.nvidia("theirs", 1, 16_000)
                    .label("by", "hami")
                    .label("gpu", "on")
                    .build(),
            NodeFixture.gpushare("alibaba", 1, 16).label("by", "berth").build(),
            NodeFixture.plain("cpu").build()));

    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource(delimiter = '|', textBlock = """
        node-selector: by=berth  | --node-label-selector=by=hami                             | ok      | do not overlap
        node-selector: by=berth  | --node-label-selector by=hami                             | ok      | do not overlap
        node-selector: by!=hami  | --node-label-selector=gpu=on,by=hami                      | ok      | do not overlap
        disabled-vendors: nvidia | -v=4                                                      | ok      | do not overlap
        node-selector: by=berth  | -v=4                                                      | problem | twice, on: ours Make
        node-selector: by=berth  | --node-label-selector=gpu=on                              | problem | twice, on: ours Make
        node-selector: by=berth  | --node-label-selector=$(NODES)                            | problem | twice, on: ours Make
        node-selector: gpu       | --node-label-selector=by=x --node-label-selector=by=hami  | problem | twice, on: theirs Make
        disabled-vendors: amd    | --node-label-selector=by=hami                             | problem | twice, on: theirs Make
        node-policy: spread      | --node-label-selector=by=hami                             | problem | is still running
        node-selector: by=berth  | --node-label-selector=by=typo                             | warning | nor Berth serves: theirs Give
        node-selector: by=berth  | --node-label-selector=by=hami --scheduler-name=berth      | problem | pods that name: berth
        """)
    void saysWhetherTheNodesOverlap(String settings, String flags, String severity, String said) throws IOException {
        hami("hami", flags);

        assertThat(findings(doctor(settings), "other-schedulers"))
                .last()
                .asString()
                .startsWith(severity)
                .contains(said);
    }

    @Test
    void anOldPodOfHamisStillCounts() throws IOException {
        hami("new", HAMIS_NODES);
        hami("old", "-v=4");

        assertThat(findings(doctor(TRIAL), "other-schedulers"))
                .singleElement()
                .asString()
                .contains("twice, on: ours");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        true  | In    | ok HAMi's scheduler is running
        true  | NotIn | warning Berth serves only some nodes
        false | In    | problem HAMi's webhook still routes
        """)
    void hamisWebhookMayStayWhileItsSchedulerRuns(boolean runs, String operator, String said) {
        if (runs) {
            hami("hami", HAMIS_NODES);
        }
        webhook("vgpu.hami.io", "NotIn");
        webhook("pods.gpuberth.io", operator);

        // A cluster file keeps no webhooks.
        MemoryCluster reader = MemoryCluster.of(objects);
        Settings settings = Settings.load(Map.of("node-selector", "by=berth"), Map.of());
        ClusterSession session = new ClusterSession(
                reader,
                Installation.find(reader),
                settings,
                Wiring.vendors(settings),
                Wiring.replicaOptions(settings).policies(),
                warning -> {});

        assertThat(Doctor.examine(session, new DoctorOptions("", null, null)))
                .filteredOn(finding -> finding.check().equals(OtherSchedulersCheck.CHECK))
                .map(finding -> finding.severity().label() + " " + finding.message())
                .singleElement()
                .asString()
                .startsWith(said);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        node-selector: by=berth | ok node-selector "by=berth" selects 2 of 3 nodes with devices: alibaba, ours
        node-selector: by=typo  | warning node-selector "by=typo" selects 0 of 3 nodes
        disabled-vendors: biren | ok these vendors are turned off: biren
        """)
    void namesTheScope(String settings, String said) throws IOException {
        assertThat(findings(doctor(settings), "scope"))
                .singleElement()
                .asString()
                .startsWith(said);
    }

    @Test
    void hamisPodsAreNoFinding() throws IOException {
        hami("hami", HAMIS_NODES);
        objects.add(PodFixture.pod("waits", Keys.NVIDIA, 1)
                .spec("schedulerName", "hami-scheduler")
                .build());
        objects.add(PodFixture.pod("unrecorded", Keys.NVIDIA, 1)
                .spec("nodeName", "theirs")
                .build());

        CommandRun run = doctor(TRIAL);

        assertThat(run.out()).doesNotContain("default/waits", "default/unrecorded");
        assertThat(run.exitCode()).as(run.out()).isZero();
    }

    private void hami(String name, String flags) {
        ObjectNode pod = PodFixture.pod(name)
                .label("app.kubernetes.io/component", "hami-scheduler")
                .build();
        Stream.of(flags.split(" ")).forEach(pod.withArray("/spec/containers/0/command")::add);
        objects.add(pod);
    }

    private void webhook(String name, String operator) {
        objects.addAll(YamlFile.parse("""
                apiVersion: admissionregistration.k8s.io/v1
                kind: MutatingWebhookConfiguration
                metadata: {name: %s}
                webhooks: [{name: %s, namespaceSelector: {matchExpressions: [{key: k, operator: %s, values: [v]}]}}]
                """.formatted(name, name, operator)));
    }

    /** The settings and the scheduler's name come from a ConfigMap, as with the chart. */
    private CommandRun doctor(String settings) throws IOException {
        objects.add(Json.MAPPER.valueToTree(Map.of(
                "apiVersion",
                "v1",
                "kind",
                "ConfigMap",
                "metadata",
                Map.of("name", "berth", "namespace", "berth", "labels", Map.of(Installation.LABEL, Installation.NAME)),
                "data",
                Map.of(
                        "settings.yaml",
                        settings,
                        "scheduler.yaml",
                        CommandRun.berth("scheduler-config", "--scheduler-name=berth")
                                .out()))));
        Path file = Files.writeString(
                folder.resolve("cluster.json"),
                Json.MAPPER.writeValueAsString(Map.of("kind", "List", "items", objects)));
        return CommandRun.berth("doctor", "--cluster-file=" + file, "-o", "json");
    }
}
