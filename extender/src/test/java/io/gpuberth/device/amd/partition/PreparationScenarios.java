package io.gpuberth.device.amd.partition;

import static io.gpuberth.device.amd.AmdKeys.GPU;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.gpuberth.device.amd.AmdFixtures;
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
    void badInputIsNamed() {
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
        lab.partition(2, "plan", "managed", "--profile", "tpx", "--force");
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
