package io.gpuberth.device.amd.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.device.amd.AmdFixtures;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.RestApi;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A control plane with the examples of deploy/amd, AMD nodes on request, and the command line under its own role. */
final class AmdLab implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(90);
    static final String PODS = "/api/v1/namespaces/default/pods";
    static final Path EXAMPLES = Path.of("..", "deploy", "amd");

    record CommandResult(int status, String text) {}

    final ControlPlane plane = ControlPlane.start();
    final RestApi api = plane.api();
    final AmdHardware hardware = new AmdHardware(plane);
    final Path kubeconfig;

    AmdLab() {
        // The taint manager needs an index that the first of these builds.
        plane.startControllerManager("nodelifecycle", "taint-eviction-controller", "disruption");
        plane.kubectlWithInput("""
                ---
                {apiVersion: v1, kind: Namespace, metadata: {name: kube-amd-gpu}}
                ---
                {apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRoleBinding
                metadata: {name: operator}
                roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-partition}
                subjects: [{kind: ServiceAccount, namespace: kube-system, name: operator}]
                """, "apply", "-f", "-");
        api.post("/apis/rbac.authorization.k8s.io/v1/clusterroles", example("partition-role.yaml"));
        api.post("/api/v1/namespaces/kube-amd-gpu/configmaps", example("profiles.yaml"));
        kubeconfig = plane.kubeconfigOf("kube-system", "operator");
    }

    static ObjectNode example(String file) {
        return (ObjectNode) YamlFile.read(EXAMPLES.resolve(file)).get(0);
    }

    /** Eight whole GPUs, with the success label that DCM's last run left. */
    AmdHardware.Box node(String name) {
        return node(AmdFixtures.mi300x(name, "spx"), new AmdHardware.Box());
    }

    AmdHardware.Box node(NodeFixture fixture, AmdHardware.Box box) {
        String name = Manifests.name(api.post("/api/v1/nodes", fixture.build()));
        hardware.add(name, box);
        if (!box.dcmTag.isEmpty()) {
            ObjectNode dcm = daemon(PodFixture.pod("dcm-" + name)
                    .spec("nodeName", name)
                    .spec("tolerations", List.of(AmdKeys.DCM_TAINT.json())));
            dcm.withObject("/spec/containers/0").put("image", "rocm/device-config-manager:" + box.dcmTag);
            api.post("/api/v1/namespaces/kube-amd-gpu/pods", dcm);
            awaitRunning("/api/v1/namespaces/kube-amd-gpu/pods/dcm-" + name);
        }
        awaitRunning("/api/v1/namespaces/kube-amd-gpu/pods/" + AmdHardware.pluginPod(name));
        return box;
    }

    void running(ObjectNode pod, String node) {
        pod.withObject("/spec").put("nodeName", node);
        awaitRunning(PODS + "/" + Manifests.name(api.post(PODS, pod)));
    }

    void awaitRunning(String path) {
        until(
                path + " runs",
                () -> api.find(path)
                        .filter(pod -> pod.at("/status/phase").asString().equals("Running"))
                        .isPresent());
    }

    static ObjectNode daemon(PodFixture fixture) {
        ObjectNode pod = fixture.build();
        pod.withArray("/metadata/ownerReferences")
                .addObject()
                .put("apiVersion", "apps/v1")
                .put("kind", "DaemonSet")
                .put("name", "daemon")
                .put("uid", "1")
                .put("controller", true);
        return pod;
    }

    CommandResult partition(String... arguments) {
        CommandRun run = CommandRun.berth(command(arguments));
        return new CommandResult(run.exitCode(), run.out() + run.err());
    }

    String[] command(String... arguments) {
        return Stream.of(List.of("partition"), List.of(arguments), List.of("--kubeconfig", kubeconfig.toString()))
                .flatMap(List::stream)
                .toArray(String[]::new);
    }

    /** Runs it, expects that status, and returns what it printed. */
    String partition(int status, String... arguments) {
        CommandResult result = partition(arguments);
        assertThat(result.status()).as(result.text()).isEqualTo(status);
        return result.text();
    }

    JsonNode read(String node) {
        return api.get("/api/v1/nodes/" + node);
    }

    String step(String node) {
        return Json.text(Json.parse(
                        read(node).at("/metadata/annotations").path(AmdKeys.RUN).asString("{}"))
                .path("step"));
    }

    void awaitStep(String node, String step) {
        until(node + " reaches " + step, () -> step(node).equals(step));
    }

    /** Such as {@code cpx success 64 [] done}: profile, DCM's state, allocatable GPUs, taints and the run's step. */
    String summary(String node) {
        JsonNode read = read(node);
        return String.join(
                        " ",
                        read.at("/metadata/labels").path(AmdHardware.PROFILE).asString("-"),
                        read.at("/metadata/labels").path(AmdHardware.STATE).asString("-"),
                        read.at("/status/allocatable").path(AmdKeys.GPU).asString("-"),
                        read.at("/spec/taints")
                                .valueStream()
                                .map(taint -> taint.path("key").asString())
                                .toList()
                                .toString(),
                        step(node))
                .strip();
    }

    List<String> events(String node) {
        String uid = Manifests.uid(read(node));
        return api.list("/api/v1/namespaces/default/events?fieldSelector=involvedObject.uid%3D" + uid).stream()
                .sorted(Comparator.comparingLong(ObjectRef::version))
                .map(event -> event.path("reason").asString() + " "
                        + event.path("message").asString())
                .filter(event -> event.startsWith("Repartition"))
                .toList();
    }

    static void until(String what, Callable<Boolean> condition) {
        await(what).atMost(PATIENCE).until(condition);
    }

    void clear() {
        hardware.reset().forEach(node -> api.delete("/api/v1/nodes/" + node, "{}"));
        api.delete(PODS, "{\"gracePeriodSeconds\": 0}");
        api.delete("/api/v1/namespaces/kube-amd-gpu/pods", "{\"gracePeriodSeconds\": 0}");
        List<String> problems = List.copyOf(hardware.problems());
        hardware.problems().clear();
        assertThat(problems).isEmpty();
    }

    @Override
    public void close() {
        hardware.close();
        plane.close();
    }
}
