package io.gpuberth.report.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Installation;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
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
import tools.jackson.dataformat.yaml.YAMLMapper;

public class DoctorTest {
    @TempDir
    Path folder;

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            as printed      | weight: 1                | weight: 1                 | ok      | has safe settings
            a long timeout  | 30s                      | 1m0s                      | ok      | has safe settings
            ignorable       | ignorable: false         | ignorable: true           | problem | ignorable: false
            no bind         | bindVerb: bind           | bindVerb: ""              | problem | Set bindVerb
            no filter       | filterVerb: filter       | filterVerb: ""            | problem | Set filterVerb
            no preempt      | preemptVerb: preempt     | preemptVerb: ""           | warning | Set preemptVerb
            a short timeout | 30s                      | 500ms                     | problem | httpTimeout: 30s
            a sample        | Score: 100               | Score: 50                 | warning | only a sample
            whole nodes     | nodeCacheCapable: true   | nodeCacheCapable: false   | warning | whole Node objects
            heavy           | weight: 1                | weight: 5                 | warning | preferred affinity
            one left out    | aliyun.com/gpu-mem       | example.com/other         | warning | only for: aliyun.com/gpu-mem
            not ignored     | ignoredByScheduler: true | ignoredByScheduler: false | problem | hygon.com/dcumem
            no resources    | managedResources         | resources                 | problem | is empty
            no extender     | extenders                | others                    | problem | never calls Berth
            """)
    void judgesSchedulerSettings(String name, String printed, String edited, String severity, String said)
            throws IOException {
        Path file = Files.writeString(
                folder.resolve("scheduler.yaml"),
                CommandRun.berth("scheduler-config").out().replace(printed, edited));

        CommandRun run = CommandRun.berth(
                "doctor", CommandRun.MIXED_CLUSTER, "--scheduler-config", file.toString(), "-o", "json");

        assertThat(findings(run, "scheduler-settings"))
                .singleElement()
                .asString()
                .startsWith(severity)
                .contains(said);
        assertThat(run.exitCode()).isEqualTo(severity.equals("problem") ? 3 : 0);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        --scheduler-name=default-scheduler | warning | leaves cards half used
        --scheduler-name=berth             | ok      | not spread over nodes
        --spread-over-nodes=false          | ok      | not spread over nodes
        --spread-over-nodes                | ok      | as was chosen
        """)
    void pointsOutTheDefaultSpreadWithoutFailing(String flag, String severity, String said) throws IOException {
        Path file = Files.writeString(
                folder.resolve("scheduler.yaml"),
                CommandRun.berth("scheduler-config", flag).out());

        CommandRun run =
                CommandRun.berth("doctor", CommandRun.MIXED_CLUSTER, "--scheduler-config=" + file, "-o", "json");

        assertThat(findings(run, "packing"))
                .singleElement()
                .asString()
                .startsWith(severity)
                .contains(said);
        assertThat(run.exitCode()).isZero();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        []                                                                 | half used
        [{plugins: {score: {disabled: [{name: PodTopologySpread}]}}}]      | not spread
        [{plugins: {multiPoint: {disabled: [{name: PodTopologySpread}]}}}] | not spread
        [{plugins: {score: {disabled: [{name: "*"}]}}}, {}]                | half used
        [{plugins: {score: {disabled: [{name: "*"}], enabled: [{name: PodTopologySpread}]}}}] | half used
        """)
    void readsTheSpreadFromEveryProfile(String profiles, String said) throws IOException {
        Path file = Files.writeString(
                folder.resolve("scheduler.yaml"),
                "{kind: KubeSchedulerConfiguration, extenders: [{urlPrefix: berth}], profiles: " + profiles + "}");

        CommandRun run =
                CommandRun.berth("doctor", CommandRun.MIXED_CLUSTER, "--scheduler-config=" + file, "-o", "json");

        assertThat(findings(run, "packing")).singleElement().asString().contains(said);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
    {}                                   | ok      | still placed while it is down
    {filterVerb: filter}                 | problem | filterVerb
    {bindVerb: bind}                     | problem | bindVerb
    {httpTimeout: 0s}                    | warning | httpTimeout: 250ms
    {weight: 3}                          | warning | weight: 1
    {nodeCacheCapable: false}            | warning | whole Node objects
    {managedResources: [{name: a.io/b}]} | warning | not called for them
    {urlPrefix: "http://berth.example"}  | warning | the same urlPrefix
    """)
    void judgesTheEntryForPodsWithoutDevicesEvenIfItComesFirst(String edit, String severity, String said)
            throws IOException {
        JsonNode config = Json.parse(CommandRun.berth("scheduler-config", "--score-cpu-pods", "-o", "json")
                .out());
        ArrayNode extenders = config.withArray("/extenders");
        extenders.insert(0, ((ObjectNode) extenders.remove(1)).setAll((ObjectNode)
                        YAMLMapper.shared().readTree(edit)));
        Path file = Files.writeString(folder.resolve("scheduler.json"), config.toString());

        CommandRun run =
                CommandRun.berth("doctor", CommandRun.MIXED_CLUSTER, "--scheduler-config=" + file, "-o", "json");

        assertThat(findings(run, "cpu-pods"))
                .singleElement()
                .asString()
                .startsWith(severity)
                .contains(said);
        assertThat(findings(run, "scheduler-settings"))
                .singleElement()
                .asString()
                .contains("has safe settings");
        assertThat(run.exitCode()).isEqualTo(severity.equals("problem") ? 3 : 0);
    }

    static Stream<Arguments> nodes() {
        return Stream.of(
                arguments(NodeFixture.plain("n").label("biren", "on"), "problem", "birentech.com=gpu"),
                arguments(NodeFixture.plain("n").label("gpu", "on"), "problem", "no nvidia devices"),
                arguments(NodeFixture.plain("n").label("dcu", "on"), "problem", "no hygon devices"),
                arguments(NodeFixture.plain("n").label("vastai", "on"), "problem", "no vastai devices"),
                arguments(
                        NodeFixture.plain("n").label("feature.node.kubernetes.io/amd-gpu", "true"),
                        "problem",
                        "no amd devices"),
                arguments(NodeFixture.gpushare("n", 2, 16).label("gpu", "on"), "ok", "2 devices on 1 node"),
                arguments(
                        NodeFixture.biren("n", 2).annotate(Keys.BIREN_REGISTER, "[{"), "problem", Keys.BIREN_REGISTER),
                arguments(NodeFixture.plain("n").resource(Keys.BIREN, 2), "warning", "has not listed"),
                arguments(NodeFixture.plain("n"), "warning", "no node advertises"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource
    void nodes(NodeFixture node, String severity, String said) throws IOException {
        Path file =
                Files.writeString(folder.resolve("cluster.json"), node.build().toString());

        assertThat(findings(CommandRun.berth("doctor", "--cluster-file", file.toString(), "-o", "json"), "inventory"))
                .singleElement()
                .asString()
                .startsWith(severity)
                .contains(said);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            projecthami/hami-scheduler | problem HAMi's scheduler is still running
            acs/gpushare-schd-extender | problem the gpushare extender is still running
            volcanosh/vc-scheduler     | warning Volcano is running
            ubuntu                     | ok no other GPU scheduler
            """)
    void findsOtherSchedulersByTheirImage(String image, String said) throws IOException {
        Path file = Files.writeString(
                folder.resolve("cluster.yaml"),
                "{kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: " + image + "}]}}");

        assertThat(findings(CommandRun.berth("doctor", "--cluster-file=" + file, "-o", "json"), "other-schedulers"))
                .singleElement()
                .asString()
                .startsWith(said);
    }

    @Test
    void aVendorsFindingsReplaceTheOkOfTheirNameOrComeLast() {
        Finding ofNewName = Finding.warning("firmware", "too old", "Upgrade it.");
        Finding first = Finding.problem("locks", "first", "");
        Finding second = Finding.warning("locks", "second", "");
        DoctorCheck check = context -> List.of(ofNewName, first, second);
        MemoryCluster reader = MemoryCluster.of(List.of());
        Settings settings = Settings.load(Map.of(), Map.of());
        ClusterSession session = new ClusterSession(
                reader,
                Installation.find(reader),
                settings,
                new Vendors(List.of(), List.of(check)),
                Wiring.replicaOptions(settings).policies(),
                warning -> {});

        List<Finding> found = Doctor.examine(session, new DoctorOptions("", null, null));

        assertThat(found).endsWith(ofNewName);
        assertThat(found).filteredOn(finding -> finding.check().equals("locks")).containsExactly(first, second);
    }

    /** Each as "severity message remedy". */
    public static List<String> findings(CommandRun run, String check) {
        assertThat(run.out()).as(run.err()).isNotEmpty();
        return Json.parse(run.out())
                .path("items")
                .valueStream()
                .filter(each -> each.path("check").asString().equals(check))
                .map(each -> Stream.of("severity", "message", "remedy")
                        .map(field -> each.path(field).asString())
                        .collect(Collectors.joining(" ")))
                .toList();
    }
}
