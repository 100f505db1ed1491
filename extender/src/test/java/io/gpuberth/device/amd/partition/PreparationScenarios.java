package io.gpuberth.device.amd.partition;

import static io.gpuberth.device.amd.AmdKeys.GPU;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.gpuberth.device.amd.AmdFixtures;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.Json;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.Manifests;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code list}, {@code plan}, {@code tolerations}, and the question that {@code apply} asks. */
abstract class PreparationScenarios {
    private static final String APPS = "/apis/apps/v1/namespaces/kube-system/";

    private final AmdLab lab;

    PreparationScenarios(AmdLab lab) {
        this.lab = lab;
    }

    @Test
    void planAndAnUnconfirmedApplyChangeNothing() {
        lab.node("planned");
        lab.running(pod("trainer", GPU, 1).build(), "planned");
        lab.running(AmdLab.daemon(pod("logs")), "planned");
        workload("deployments", "dns", "coredns", "[]");
        JsonNode before = lab.read("planned");

        assertThat(lab.partition(0, "plan", "planned", "--profile", "cpx"))
                .contains("to cpx (64 x 24Gi CPX_NPS4)", "deployment kube-system/dns")
                .containsPattern("default/trainer +holds a GPU; no controller")
                .containsPattern("default/logs +lacks the toleration")
                .containsPattern("device-plugin-planned +restarts through the taint");
        List<String> apply = BerthProcess.command(lab.command("apply", "planned", "--profile", "cpx"));
        assertThatThrownBy(() -> ChildProcess.run(apply, "n\n"))
                .hasMessageContainingAll("Repartition 1 node? [y/N]", "Nothing was changed");
        assertThatThrownBy(() -> ChildProcess.run(apply, "")).hasMessageContaining("give --yes");

        assertThat(lab.read("planned")).isEqualTo(before);
        assertThat(lab.api.list(AmdLab.PODS)).hasSize(2);
        lab.api.delete(APPS + "deployments", "{}");
    }

    @Test
    void withoutDcmNothingIsEvictedUnlessForced() {
        AmdHardware.Box box = new AmdHardware.Box();
        box.dcmTag = "";
        lab.node(AmdFixtures.mi300x("lone", "spx"), box);
        lab.running(pod("trainer", GPU, 1).build(), "lone");
        JsonNode before = lab.read("lone");

        assertThat(lab.partition(2, "plan", "lone", "--profile", "cpx")).contains("Blocked: no pod of DCM");
        assertThat(lab.partition(2, "apply", "lone", "--profile", "cpx", "--yes"))
                .contains("Blocked: no pod of DCM");
        assertThat(lab.read("lone")).isEqualTo(before);
        assertThat(lab.api.get(AmdLab.PODS + "/trainer").at("/metadata").has("deletionTimestamp"))
                .isFalse();

        lab.partition(0, "apply", "lone", "--profile", "cpx", "--yes", "--force");
        assertThat(lab.summary("lone")).isEqualTo("cpx success 64 [] done");
    }

    @Test
    void nodesOutsideTheNodeSelectorAreLeftAlone() {
        String scope = "--node-selector=pool=trial";
        lab.node(AmdFixtures.mi300x("ours", "spx").label("pool", "trial").label("rack", "a"), new AmdHardware.Box());
        lab.node(AmdFixtures.mi300x("not-ours", "spx").label("rack", "a"), new AmdHardware.Box());
        JsonNode before = lab.read("not-ours");

        assertThat(lab.partition(2, "apply", "ours", "not-ours", "-p", "cpx", "--yes", "--force", scope))
                .contains("node not-ours is outside node-selector \"pool=trial\"");
        assertThat(lab.partition(0, "list", scope)).contains("ours").doesNotContain("not-ours");
        assertThat(lab.partition(2, "revert", "-l", "!pool", scope)).contains("no AMD node within node-selector");
        assertThat(lab.partition(2, "plan", "ours", "-p", "cpx", "--node-selector", AmdKeys.PROFILE + "=spx"))
                .contains("which a run changes");
        lab.partition(0, "apply", "-l", "rack=a", "-p", "cpx", "--yes", scope);
        assertThat(lab.summary("ours")).isEqualTo("cpx success 64 [] done");
        assertThat(lab.read("not-ours")).isEqualTo(before);

        workload("daemonsets", "everywhere", "cni", "[]");
        workload("daemonsets", "trial", "agent", "[]");
        lab.api.patch(
                APPS + "daemonsets/trial",
                "{\"spec\": {\"template\": {\"spec\": {\"nodeSelector\": {\"pool\": \"trial\"}}}}}");
        assertThat(lab.partition(0, "tolerations", "add", scope)).contains("may have pods on not-ours");
        assertThat(tolerations()).isEqualTo(Map.of("everywhere", List.of(), "trial", List.of("amd-dcm")));
        lab.api.delete(APPS + "daemonsets", "{}");
    }

    @Test
    void theInstalledScopeAppliesWithoutFlags() {
        lab.node(AmdFixtures.mi300x("theirs", "spx"), new AmdHardware.Box());
        JsonNode before = lab.read("theirs");
        String configMaps = "/api/v1/namespaces/kube-system/configmaps";
        lab.api.post(configMaps, Json.parse("""
                {"metadata": {"name": "berth", "labels": {"app.kubernetes.io/name": "berth"}},
                 "data": {"settings.yaml": "node-selector: pool=trial"}}
                """));
        try {
            assertThat(lab.partition(2, "apply", "theirs", "-p", "cpx", "--yes"))
                    .contains("outside node-selector \"pool=trial\"");
            lab.partition(0, "plan", "theirs", "-p", "cpx", "--node-selector=!pool");
            lab.api.patch(configMaps + "/berth", "{\"data\": {\"settings.yaml\": \"amd-profiles: kube-system/own\"}}");
            assertThat(lab.partition(0, "list", "theirs")).contains("no ConfigMap kube-system/own");
            lab.api.patch(configMaps + "/berth", "{\"data\": {\"settings.yaml\": \"disabled-vendors: amd\"}}");
            assertThat(lab.partition(2, "apply", "theirs", "-p", "cpx", "--yes"))
                    .contains("disabled-vendors of ConfigMap kube-system/berth");
            assertThat(lab.read("theirs")).isEqualTo(before);
        } finally {
            lab.api.delete(configMaps + "/berth", "{}");
        }
    }

    @Test
    void badInputIsNamed() {
        assertThat(lab.partition(2, "list", "--disabled-vendors", "adm")).contains("\"adm\" is not one of");
        assertThat(lab.partition(2, "list", "--disabled-vendors", "biren,amd")).contains("amd is in disabled-vendors");
        assertThat(lab.partition(2, "plan", "--profile", "cpx", "-l", "")).contains("name at least one node");
        assertThat(lab.partition(2, "plan", "absent", "--profile", "cpx")).contains("\"absent\" does not exist");
        assertThat(lab.partition(2, "list", "-l", "a b")).contains("--selector");
        assertThat(lab.partition(2, "revert", "n", "--timeout", "5")).contains("--timeout: \"5\" is not a duration");
        assertThat(lab.partition(0, "list")).contains("No nodes with AMD GPUs");
    }

    @Test
    void profilesAreFoundThroughTheDeviceConfigAndListedWithTheirFaults() {
        lab.plane.kubectlWithInput("""
                apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata: {name: deviceconfigs.amd.com}
                spec:
                  group: amd.com
                  scope: Namespaced
                  names: {kind: DeviceConfig, plural: deviceconfigs}
                  versions:
                    - {name: v1alpha1, served: true, storage: true,
                       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
                """, "apply", "-f", "-");
        ObjectNode deviceConfig = AmdLab.example("device-config.yaml");
        deviceConfig.withObject("/spec/configManager/config").put("name", "elsewhere");
        await().atMost(AmdLab.PATIENCE)
                .ignoreExceptions()
                .until(() -> lab.api
                        .post("/apis/amd.com/v1alpha1/namespaces/kube-amd-gpu/deviceconfigs", deviceConfig)
                        .isObject());
        lab.api.post(
                "/api/v1/namespaces/kube-amd-gpu/configmaps",
                AmdFixtures.configMap("kube-amd-gpu", "elsewhere", AmdFixtures.PROFILES));
        lab.node(
                AmdFixtures.mi300x("managed").label("feature.node.kubernetes.io/amd-gpu", "true"),
                new AmdHardware.Box());
        lab.node("standalone");

        assertThat(lab.partition(0, "list"))
                .contains(
                        "managed: ConfigMap kube-amd-gpu/elsewhere",
                        "standalone: ConfigMap kube-amd-gpu/config-manager-config")
                .containsPattern("short .* its counts do not add up")
                .containsPattern("odd .* the MI300X lacks CPX_NPS2");
        assertThat(lab.partition(2, "apply", "managed", "--profile", "odd", "--yes"))
                .contains("lacks CPX_NPS2 (--force");
        lab.partition(0, "plan", "managed", "--profile", "odd", "--force");
        Map.of(
                        "tpx",
                        "DCM rejects TPX",
                        "two-nps",
                        "mixes memory modes",
                        "short",
                        "do not add up",
                        "rest",
                        "the node runs DCM 1.3")
                .forEach((profile, words) -> {
                    assertThat(lab.partition(2, "apply", "managed", "--profile", profile, "--yes"))
                            .contains(words, "(--force");
                    assertThat(lab.partition(2, "plan", "managed", "--profile", profile))
                            .contains(words);
                    assertThat(lab.partition(0, "plan", "managed", "--profile", profile, "--force"))
                            .contains("Caution: forced, although", words);
                });
        lab.partition(2, "plan", "managed", "--profile", "typo", "--force");
        assertThat(lab.summary("managed")).isEqualTo("- - 8 []");
        assertThat(lab.partition(0, "list", "standalone")).containsPattern("standalone +8 x MI300X +spx");
        assertThat(lab.partition(0, "list", "managed"))
                .containsPattern("managed +MI300X")
                .contains("its mode is unknown");
    }

    @Test
    void tolerationsAreAddedToOthersAndOnlyOursAreRemoved() {
        workload("deployments", "dns", "coredns", "[{\"key\": \"CriticalAddonsOnly\", \"operator\": \"Exists\"}]");
        workload(
                "deployments",
                "brief",
                "brief",
                "[{\"operator\": \"Exists\", \"effect\": \"NoExecute\", \"tolerationSeconds\": 9}]");
        workload(
                "deployments",
                "by-hand",
                "hand",
                "[{\"key\": \"amd-dcm\", \"operator\": \"Equal\", \"value\": \"up\", \"effect\": \"NoExecute\"}]");
        workload("daemonsets", "cni", "flannel-amd64", "[]");
        workload("daemonsets", "nvidia-device-plugin", "nvidia/k8s-device-plugin", "[]");
        workload("daemonsets", "amdgpu-device-plugin-daemonset", "rocm/k8s-device-plugin", "[]");
        workload("daemonsets", "amdgpu-labeller-daemonset", "rocm/k8s-device-plugin:labeller-latest", "[]");
        Map<String, List<String>> before = tolerations();

        lab.partition(0, "tolerations", "add", "--dry-run");
        assertThat(tolerations()).isEqualTo(before);

        lab.partition(0, "tolerations", "add");
        lab.partition(0, "tolerations", "add");
        assertThat(tolerations())
                .isEqualTo(Map.of(
                        "dns", List.of("CriticalAddonsOnly", "amd-dcm"),
                        "brief", List.of("amd-dcm", "any"),
                        "by-hand", List.of("amd-dcm"),
                        "cni", List.of("amd-dcm"),
                        "nvidia-device-plugin", List.of("amd-dcm"),
                        "amdgpu-device-plugin-daemonset", List.of(),
                        "amdgpu-labeller-daemonset", List.of()));

        lab.partition(0, "tolerations", "remove");
        assertThat(tolerations()).isEqualTo(before);
        lab.api.delete(APPS + "deployments", "{}");
        lab.api.delete(APPS + "daemonsets", "{}");
    }

    private void workload(String plural, String name, String image, String tolerations) {
        lab.api.post(APPS + plural, """
                {"metadata": {"name": "%s"}, "spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {
                  "metadata": {"labels": {"a": "b"}},
                  "spec": {"containers": [{"name": "c", "image": "%s"}], "tolerations": %s}}}}
                """.formatted(name, image, tolerations));
    }

    private Map<String, List<String>> tolerations() {
        return Stream.of("deployments", "daemonsets")
                .flatMap(plural -> lab.api.list(APPS + plural).stream())
                .collect(Collectors.toMap(
                        Manifests::name,
                        each -> each.at("/spec/template/spec/tolerations")
                                .valueStream()
                                .map(toleration -> toleration.path("key").asString("any"))
                                .toList()));
    }
}
