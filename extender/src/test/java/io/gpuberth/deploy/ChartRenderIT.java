package io.gpuberth.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.PretendCluster;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ExternalTool;
import io.gpuberth.testkit.NodeFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

class ChartRenderIT {
    private static final String DECLARED = """
            settings:
              scheduler-timeout: 45s
              vendors:
                - {name: nvidia, memory: example.com/renamed, memory-percent: ""}
                - {name: acme, register: acme.example/register, key: acme, type: ACME, count: acme.example/card,
                   memory: acme.example/memory, cores: acme.example/cores}
                - {name: halves, register: halves.example/register, key: halves, type: HALVES,
                   count: halves.example/card, splits: {2: halves.example/half}}
            """;

    @ParameterizedTest
    @ValueSource(
            strings = {"settings: {}", DECLARED, "settings: {vendors: [{name: nvidia, count: nvidia.com/gpu.shared}]}"})
    void configuresTheSchedulerAndAdmissionAsBerthWould(String values, @TempDir Path folder) throws IOException {
        Chart chart = Chart.render(values);
        Path settings = Files.writeString(folder.resolve("settings.yaml"), chart.file("settings.yaml"));
        ObjectNode expected = sorted(BerthProcess.schedulerConfig(
                "http://127.0.0.1:8765", "--scheduler-name=berth", "--config=" + settings));
        expected.withObject("/leaderElection").put("resourceNamespace", "berth");

        assertThat(sorted(chart.file("scheduler.yaml"))).isEqualTo(expected);
        List<String> quoted = expected.at("/extenders/0/managedResources")
                .valueStream()
                .map(each -> each.path("name").toString())
                .toList();
        assertThat(chart.get("MutatingWebhookConfiguration", "berth")
                        .at("/webhooks/0/matchConditions/0/expression")
                        .asString())
                .contains(quoted);
        assertThat(chart.get("ValidatingAdmissionPolicy", "berth-node-name")
                        .at("/spec/validations/0/expression")
                        .asString())
                .contains(quoted);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --kube-version=v1.31.4-eks-2d5f260            | registry.k8s.io/kube-scheduler:v1.31.4
            --kube-version=v1.30.5-gke.1014001            | registry.k8s.io/kube-scheduler:v1.30.5
            --kube-version=v1.33.1+rke2r1                 | registry.k8s.io/kube-scheduler:v1.33.1
            --set=scheduler.image.tag=v1.31.0             | registry.k8s.io/kube-scheduler:v1.31.0
            --set=scheduler.image.repository=mirror:500/s | mirror:500/s:v1.31.4
            """)
    void theSchedulersImageFollowsTheCluster(String flag, String image) {
        JsonNode deployment = Chart.render("", flag).get("Deployment", "berth");

        assertThat(deployment.at("/spec/template/spec/containers/0/image").asString())
                .isEqualTo(image);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --set=image.repository=                    | image.repository is required
            --set=replica=3                            | replica
            --set=settings.node-polcy=spread           | node-polcy
            --set=mode=both                            | mode
            --set=settings.listen=:80                  | listen
            --set=scheduler.name=default-scheduler     | would race
            --set=settings.vendors[0].name=acme        | acme lacks count
            --set=settings.repartition-on-demand=true  | needs rbac.amdNamespaces
            --set=certificates.source=secret           | certificates.secretName is required
            --set=settings.disabled-vendors=nvida      | "nvida" is not one of amd, biren, gpushare, hygon, nvidia, vastai
            --set=settings.disabled-vendors={amd}      | disabled-vendors
            --set=settings.advertise-shares=never      | advertise-shares
            --set=settings.scale-up-namespace=mine     | scale-up-namespace
            --set=namespaces={Trial}                   | namespaces
            --set-json=settings.disabled-vendors="amd,biren,gpushare,hygon,nvidia,vastai" | leaves no vendor
            --set-json=settings.vendors=[{"name":"nvidia","memory-factor":0}]             | memory-factor
            --set-json=settings.vendors=[{"name":"nvidia","defaultMemory":4096}]          | defaultMemory
            --set-json=settings.amd-models=[{"name":"MI300X","memory":192}]               | memory
            --kube-version=v1.29.4                     | kubeVersion
            """)
    void refusesBadValues(String flag, String message) {
        assertThatThrownBy(() -> Chart.render("", flag))
                .message()
                .satisfies(text ->
                        assertThat(text.substring(text.indexOf("exited with"))).contains(message));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "settings: {}",
                "settings: {preemption: false}, rbac: {evict: false}",
                "settings: {automatic-defrag: true, repartition-on-demand: true}, scaleUp: {enabled: true}"
            })
    void doctorChecksExactlyTheRightsThatTheChartGrants(String values) {
        Chart chart = Chart.render(
                "{mode: existing, releasePods: {enabled: false}, " + values + "}",
                "--set=rbac.amdNamespaces={kube-amd-gpu}");
        List<String> granted = new ArrayList<>();
        for (JsonNode role : Stream.concat(chart.all("ClusterRole").stream(), chart.all("Role").stream())
                .toList()) {
            for (JsonNode rule : role.path("rules")) {
                for (JsonNode resource : rule.path("resources")) {
                    rule.path("verbs")
                            .forEach(verb -> granted.add(new ClusterReader.Right(
                                            verb.asString(),
                                            rule.at("/apiGroups/0").asString(),
                                            resource.asString(),
                                            role.at("/metadata/namespace").asString(""))
                                    .toString()));
                }
            }
        }
        ObjectNode pod =
                chart.get("Deployment", "berth").withObject("/spec/template").put("kind", "Pod");
        pod.withObject("/metadata").put("name", "berth-0").put("namespace", "berth");

        List<Finding> found = PretendCluster.of(
                        right -> false,
                        pod,
                        chart.get("ConfigMap", "berth"),
                        NodeFixture.gpushare("share", 1, 16).build(),
                        NodeFixture.plain("amd").resource("amd.com/gpu", 8).build(),
                        "{kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: nvidia.com/gpu}}",
                        "{kind: Namespace, metadata: {name: kube-amd-gpu}}",
                        "{kind: Namespace, metadata: {name: kube-system}}")
                .examine("rbac");

        assertThat(found.get(0).objects()).hasSameElementsAs(granted);
    }

    @Test
    void grantsEvictionOnlyForRepartitioning() {
        Chart repartitioning = Chart.render("settings: {repartition-on-demand: true, amd-profiles: amd/profiles}");

        assertThat(Chart.render("").get("ClusterRole", "berth").toString()).contains("pods/eviction");
        assertThat(Chart.render("rbac: {evict: false}")
                        .get("ClusterRole", "berth")
                        .toString())
                .doesNotContain("eviction");
        assertThat(repartitioning.get("ClusterRole", "berth").toString()).contains("pods/eviction");
        assertThat(repartitioning.all("Role"))
                .filteredOn(role -> role.toString().contains("events"))
                .extracting(role -> role.at("/metadata/namespace").asString())
                .containsExactly("amd");
    }

    /** A null stands for --reuse-values with the values of a chart that had neither. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                                    | 1 | 1
            {flowSchema: null, releasePods: null} | 1 | 1
            flowSchema: {enabled: false}          | 0 | 1
            mode: existing                        | 0 | 1
            releasePods: {enabled: false}         | 1 | 0
            """)
    void hasAFlowSchemaAndAnUninstallHookUnlessTheyAreOff(String values, int schemas, int hooks) {
        Chart chart = Chart.render(values);

        assertThat(chart.all("FlowSchema")).hasSize(schemas);
        assertThat(chart.all("Job")).hasSize(hooks);
        assertThat(chart.all("ClusterRoleBinding"))
                .filteredOn(binding -> binding.toString().contains("release-pods"))
                .hasSize(hooks);
    }

    @ParameterizedTest
    @CsvSource({"0s, 60", "15s, 60", "90s, 135", "08m, 525", "1H 2 m3s, 3768"})
    void aReplicaHasTimeToFinishItsBindsAndReleaseItsPods(String shutdownGrace, int seconds) {
        JsonNode deployment = Chart.render("settings: {shutdown-grace: " + shutdownGrace + "}")
                .get("Deployment", "berth");

        assertThat(deployment
                        .at("/spec/template/spec/terminationGracePeriodSeconds")
                        .asInt())
                .isEqualTo(seconds);
    }

    @Test
    void leavesCertificatesToCertManager() {
        Chart chart = Chart.render("mode: existing");

        assertThat(chart.all("Secret")).isEmpty();
        assertThat(chart.get("Certificate", "berth-tls").at("/spec/dnsNames/0").asString())
                .isEqualTo("berth.berth.svc");
        assertThat(chart.get("Certificate", "berth-scheduler-tls")
                        .at("/spec/usages")
                        .toString())
                .contains("client auth");
        assertThat(chart.get("MutatingWebhookConfiguration", "berth")
                        .at("/metadata/annotations/cert-manager.io~1inject-ca-from")
                        .asString())
                .isEqualTo("berth/berth-tls");
    }

    @Test
    void shipsTheDashboardAndAlertsWhole() throws IOException {
        Chart chart = Chart.render(
                "{serviceMonitor: {enabled: true, labels: {release: prometheus}}, prometheusRule: {enabled: true}, dashboard: {enabled: true}}");

        assertThat(chart.get("ServiceMonitor", "berth")
                        .at("/metadata/labels/release")
                        .asString())
                .isEqualTo("prometheus");
        assertThat(chart.get("PrometheusRule", "berth").path("spec"))
                .isEqualTo(YAMLMapper.shared().readTree(Path.of(Chart.PATH, "files/alerts.yaml")));
        assertThat(chart.get("ConfigMap", "berth-dashboard")
                        .at("/data/berth.json")
                        .asString())
                .isEqualTo(Files.readString(Path.of(Chart.PATH, "files/dashboard.json")));
    }

    @Test
    void isOfThisRelease() {
        JsonNode about = YAMLMapper.shared().readTree(ExternalTool.HELM.run("show", "chart", Chart.PATH));

        assertThat(BerthProcess.run("--version").strip())
                .isEqualTo("berth " + about.path("appVersion").asString());
    }

    /** A null stands for --reuse-values with the values of an older chart. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {}                        | --webhook-schedulers=berth
        scaleUp: null             | --webhook-schedulers=berth
        webhook: {enabled: false} | --webhook-schedulers=berth
        scaleUp: {enabled: true}  | --webhook-schedulers=berth --scale-up-namespace=berth-scale-up
        """)
    void tellsBerthItsSchedulersAndWhereToAskForNodes(String values, String flags) {
        JsonNode arguments =
                Chart.render(values).get("Deployment", "berth").at("/spec/template/spec/initContainers/0/args");

        assertThat(arguments
                        .valueStream()
                        .map(JsonNode::asString)
                        .filter(word -> word.matches("--(webhook-sch|scale-up).*")))
                .containsExactly(flags.split(" "));
    }

    /** A null stands for --reuse-values with the values of an older chart. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {namespaces: null}                                    | --scheduler-name=berth
        {scheduler: {spreadOverNodes: true}}                  | --scheduler-name=berth --spread-over-nodes
        {mode: existing}                                      | --scheduler-name=default-scheduler
        {mode: existing, scheduler: {spreadOverNodes: false}} | --spread-over-nodes=false
        """)
    void spreadsReplicasAsTheCommandWould(String values, String flags) {
        assertThat(profiles(Chart.render(values).file("scheduler.yaml")))
                .isEqualTo(profiles(CommandRun.berth(("scheduler-config " + flags).split(" "))
                        .out()));
    }

    @ParameterizedTest
    @CsvSource({"NodeResourcesFit, NodeResourcesFit PodTopologySpread", "PodTopologySpread, PodTopologySpread"})
    void aUsersOwnPluginConfigIsKeptAndWins(String plugin, String expected) {
        Chart chart = Chart.render(
                "scheduler: {aliases: [other], profile: {pluginConfig: [{name: " + plugin + ", args: {own: 1}}]}}");

        assertThat(profiles(chart.file("scheduler.yaml"))).hasSize(2).allSatisfy(profile -> {
            assertThat(profile.path("pluginConfig").findValuesAsString("name")).containsExactly(expected.split(" "));
            assertThat(profile.at("/pluginConfig/0/args")).hasToString("{\"own\":1}");
        });
    }

    @Test
    void aDisabledVendorReachesNeitherTheSchedulerNorAdmission() {
        Chart chart = Chart.render("settings: {disabled-vendors: 'biren, amd,gpushare'}");

        assertThat(List.of(
                        chart.file("scheduler.yaml"),
                        chart.get("MutatingWebhookConfiguration", "berth").toString(),
                        chart.get("ValidatingAdmissionPolicy", "berth-node-name")
                                .toString()))
                .allSatisfy(text -> assertThat(text)
                        .contains("nvidia.com/gpumem")
                        .doesNotContain("birentech.com", "amd.com", "aliyun.com"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"second", "existing"})
    void scoresPodsWithoutDevicesAsTheCommandWouldAtTheAddressOfTheFirstEntry(String mode) {
        ObjectNode config = sorted(Chart.render("{mode: " + mode + ", scheduler: {scoreCpuPods: true}}")
                .file("scheduler.yaml"));

        ObjectNode expected = sorted(
                        CommandRun.berth("scheduler-config", "--score-cpu-pods").out())
                .withObject("/extenders/1");
        expected.setAll(config.withObject("/extenders/0").retain("urlPrefix", "enableHTTPS", "tlsConfig"));
        assertThat(config.at("/extenders/1")).isEqualTo(expected);
    }

    private static JsonNode profiles(String configuration) {
        return YAMLMapper.shared().readTree(configuration).path("profiles");
    }

    private static ObjectNode sorted(String configuration) {
        ObjectNode config = (ObjectNode) YAMLMapper.shared().readTree(configuration);
        var managed = config.withArray("/extenders/0/managedResources");
        List<JsonNode> entries = managed.valueStream()
                .sorted(Comparator.comparing(JsonNode::toString))
                .toList();
        managed.removeAll().addAll(entries);
        return config;
    }

    @Test
    void hamisMetricsGetTheWholeIntervalForAScrape() {
        Chart chart = Chart.render("{serviceMonitor: {enabled: true, interval: 1m}, settings: {hami-metrics: true}}");

        assertThat(chart.get("ServiceMonitor", "berth")
                        .at("/spec/endpoints/0/scrapeTimeout")
                        .asString())
                .isEqualTo("1m");
    }
}
