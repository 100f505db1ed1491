package io.gpuberth.cli;

import static io.gpuberth.testkit.Keys.FINALIZER;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.scheduler.upkeep.NodeMarks;
import io.gpuberth.testkit.ApiProxy;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.RestApi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** No replica runs here, as after an uninstall. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReleasePodsIT {
    private static final String PODS = "/api/v1/namespaces/default/pods";
    private static final String NODES = "/api/v1/nodes";
    private static final String NO_SCALE_DOWN = NodeMarks.SCALE_DOWN_BLOCKS.get(0);
    private static final String NO_DISRUPTION = NodeMarks.SCALE_DOWN_BLOCKS.get(1);
    private static final String CORES = "nvidia.com/gpucores";
    private static final String THEIRS = "example.com/keep";
    private static final Map<String, List<String>> RELEASED = Map.of(
            "bound", List.of(),
            "unbound", List.of(),
            "finished", List.of(),
            "shared", List.of(THEIRS),
            "theirs", List.of(THEIRS));

    private ControlPlane plane;
    private RestApi api;

    @BeforeAll
    void start() {
        plane = ControlPlane.start();
        api = plane.api();
    }

    @AfterEach
    void clear() {
        api.list("/api/v1/pods").forEach(this::remove);
        api.delete(NODES, Map.of());
    }

    @AfterAll
    void stop() {
        if (plane != null) {
            plane.close();
        }
    }

    @Test
    void removesOnlyBerthsFinalizerFromPodsInEveryStateAndCanRunAgain() {
        createPodsInEveryState();
        List<JsonNode> before = api.list("/api/v1/pods");

        assertThat(release(plane.kubeconfig(), "--dry-run").out())
                .hasLineCount(5)
                .contains("pod default/finished: would be released");
        assertThat(api.list("/api/v1/pods")).isEqualTo(before);

        assertThat(release(plane.kubeconfig())).isEqualTo(new CommandRun(0, """
                pod default/bound: released
                pod default/finished: released
                pod default/shared: released
                pod default/unbound: released
                pod kube-system/deleted: released
                Released 5 pod(s) from the finalizer gpuberth.io/hand-off.
                """, ""));
        assertThat(finalizersByPod()).isEqualTo(RELEASED);
        assertThat(Manifests.annotation(api.get(PODS + "/unbound"), Keys.INTENT))
                .isEmpty();
        assertThat(Manifests.annotation(api.get(PODS + "/bound"), Keys.RECORD)).isEqualTo("kept");

        assertThat(release(plane.kubeconfig()))
                .isEqualTo(new CommandRun(0, "No pod has the finalizer gpuberth.io/hand-off.\n", ""));
    }

    @Test
    void theManualsKubectlCommandRemovesItToo() throws IOException {
        createPodsInEveryState();
        Matcher command = Pattern.compile("```sh\n(kubectl get pods -A [^`]*deleteFromPrimitiveList[^`]*)```")
                .matcher(Files.readString(Path.of("../docs/install.md")));
        assertThat(command.find()).isTrue();

        plane.shell(command.group(1));

        assertThat(finalizersByPod()).isEqualTo(RELEASED);
    }

    @Test
    void looksAgainAtPodsThatChangeMeanwhile() {
        create(held("a-bound-meanwhile").annotate(Keys.INTENT, "n,1,v1-1"));
        JsonNode gone = create(held("b-gone"));
        JsonNode replaced = create(held("c-replaced").spec("nodeName", "n"));
        try (var proxy = new ApiProxy(plane)) {
            ApiProxy.Rule writes = proxy.hold("PATCH .*");
            var run = CompletableFuture.supplyAsync(() -> release(proxy.kubeconfig()));
            await().atMost(Duration.ofMinutes(1)).until(() -> writes.matches() > 0);
            api.post(PODS + "/a-bound-meanwhile/binding", """
                    {"metadata": {"name": "a-bound-meanwhile", "annotations": {"gpuberth.io/intent": "as bound"}},
                     "target": {"name": "n"}}""");
            remove(gone);
            remove(replaced);
            create(pod("c-replaced").finalizer(THEIRS));
            writes.lift();

            assertThat(run.join().out())
                    .contains(
                            "a-bound-meanwhile: released\n", "b-gone: gone meanwhile", "replaced: released meanwhile");
            assertThat(run.join().exitCode()).isZero();
        }
        assertThat(finalizersByPod()).isEqualTo(Map.of("a-bound-meanwhile", List.of(), "c-replaced", List.of(THEIRS)));
        assertThat(Manifests.annotation(api.get(PODS + "/a-bound-meanwhile"), Keys.INTENT))
                .as("the write that was meant for an unbound pod was refused")
                .isEqualTo("as bound");
    }

    @Test
    void aPodThatItMayNotPatchIsNamedAndStopsNoOther() {
        create(held("a-forbidden"));
        create(held("b-allowed"));
        plane.kubectlWithInput("""
                ---
                {apiVersion: v1, kind: ServiceAccount, metadata: {name: limited}}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRole
                metadata: {name: limited}
                rules:
                  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
                  - {apiGroups: [""], resources: [pods], verbs: [patch], resourceNames: [b-allowed]}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRoleBinding
                metadata: {name: limited}
                roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: limited}
                subjects: [{kind: ServiceAccount, namespace: kube-system, name: limited}]
                """, "apply", "-f", "-");

        CommandRun run = release(plane.kubeconfigOf("kube-system", "limited"));

        assertThat(run.exitCode()).isOne();
        assertThat(run.out()).containsPattern("a-forbidden: not released: .*cannot patch");
        assertThat(run.err()).contains("1 of 2 pod(s)");
        assertThat(finalizersByPod()).isEqualTo(Map.of("a-forbidden", List.of(FINALIZER), "b-allowed", List.of()));
    }

    @Test
    void takesOnlyBerthsMarksOffTheNodes() {
        createMarkedNodes();
        create(held("untouched"));
        List<JsonNode> before = api.list(NODES);

        assertThat(release(plane.kubeconfig(), "--dry-run").out()).contains("node blocked: marks would be removed");
        assertThat(api.list(NODES)).isEqualTo(before);

        assertThat(release(plane.kubeconfig(), "--nodes-only")).isEqualTo(new CommandRun(0, """
                node blocked: marks removed
                node idle: marks removed
                Took Berth's marks off 2 node(s).
                """, ""));
        assertOnlyOthersMarksRemain();
        assertThat(finalizersByPod()).isEqualTo(Map.of("untouched", List.of(FINALIZER)));
    }

    @Test
    void theManualsKubectlCommandTakesTheMarksOffToo() throws IOException {
        createMarkedNodes();
        Matcher command = Pattern.compile("```sh\n(kubectl get nodes [^`]*)```")
                .matcher(Files.readString(Path.of("../docs/share-totals.md")));
        assertThat(command.find()).isTrue();

        plane.shell(command.group(1));

        assertOnlyOthersMarksRemain();
    }

    @Test
    void aRecordThatItCannotReadIsNamedAndStopsNoOtherNode() {
        createMarkedNodes();
        api.post(
                NODES,
                NodeFixture.plain("a-later")
                        .annotate(NodeMarks.KEY, "{\"version\":2}")
                        .build());

        CommandRun run = release(plane.kubeconfig());

        assertThat(run.exitCode()).isOne();
        assertThat(run.out()).contains("node a-later: marks not removed: gpuberth.io/marks cannot be read");
        assertThat(run.err()).contains("1 of 3 node(s)");
        assertThat(Manifests.annotation(api.get(NODES + "/a-later"), NodeMarks.KEY))
                .isEqualTo("{\"version\":2}");
        assertOnlyOthersMarksRemain();
    }

    @Test
    void aMarkThatIsTakenOverMeanwhileStays() {
        createMarkedNodes();
        try (var proxy = new ApiProxy(plane)) {
            ApiProxy.Rule writes = proxy.hold("PATCH .*");
            var run = CompletableFuture.supplyAsync(() -> release(proxy.kubeconfig()));
            await().atMost(Duration.ofMinutes(1)).until(() -> writes.matches() == 2);

            api.annotate(NODES + "/blocked", Map.of(NO_SCALE_DOWN, "false"));
            api.delete(NODES + "/idle", Map.of());
            writes.lift();

            assertThat(run.join().out()).contains("blocked: marks removed", "idle: gone meanwhile");
            assertThat(run.join().exitCode()).isZero();
        }
        assertThat(marks("blocked")).containsExactly(NO_SCALE_DOWN, NO_DISRUPTION, CORES);
    }

    @ParameterizedTest
    @CsvSource({"pods, 0, the nodes were not checked", "'pods, nodes', 1, 2 of 2 node(s) still have the marks"})
    void withFewerRightsItFailsOnlyForMarksThatItCanSee(String resources, int exitCode, String said) {
        createMarkedNodes();
        create(held("held"));
        String account = "exits-" + exitCode;
        plane.kubectl("create", "serviceaccount", account, "--namespace=kube-system");
        plane.kubectl(
                "create", "clusterrole", account, "--verb=get,list,patch", "--resource=" + resources.replace(" ", ""));
        plane.kubectl(
                "create",
                "clusterrolebinding",
                account,
                "--clusterrole=" + account,
                "--serviceaccount=kube-system:" + account);

        CommandRun run = release(plane.kubeconfigOf("kube-system", account));

        assertThat(run.exitCode()).isEqualTo(exitCode);
        assertThat(run.err()).contains(said);
        assertThat(finalizersByPod()).isEqualTo(Map.of("held", List.of()));
    }

    /** On "blocked", the cores and Karpenter's annotation are somebody else's, and so is everything on "other". */
    private void createMarkedNodes() {
        String record = "{\"version\":1,\"nodeSelector\":\"pool in (a, b)\",\"resources\":[%s],\"annotations\":[%s]}";
        api.post(
                NODES,
                NodeFixture.plain("blocked")
                        .resource(Keys.NVIDIA_MEMORY, "1T")
                        .resource(CORES, 800)
                        .annotate(NO_SCALE_DOWN, "true")
                        .annotate(NO_DISRUPTION, "true")
                        .annotate(NodeMarks.KEY, record.formatted("\"nvidia.com/gpumem\"", "\"" + NO_SCALE_DOWN + "\""))
                        .build());
        api.post(
                NODES,
                NodeFixture.plain("idle")
                        .resource(Keys.NVIDIA_MEMORY, "1T")
                        .resource(CORES, 0)
                        .annotate(NodeMarks.KEY, record.formatted("\"nvidia.com/gpucores\",\"nvidia.com/gpumem\"", ""))
                        .build());
        api.post(
                NODES,
                NodeFixture.plain("other")
                        .resource(Keys.NVIDIA_MEMORY, "1T")
                        .annotate(NO_SCALE_DOWN, "true")
                        .build());
    }

    private void assertOnlyOthersMarksRemain() {
        assertThat(marks("blocked")).containsExactly(NO_DISRUPTION, CORES);
        assertThat(marks("idle")).isEmpty();
        assertThat(marks("other")).containsExactly(NO_SCALE_DOWN, Keys.NVIDIA_MEMORY);
    }

    /** The keys of a node's annotations and extended resources, sorted. */
    private List<String> marks(String name) {
        JsonNode node = api.get(NODES + "/" + name);
        return Stream.of("/metadata/annotations", "/status/capacity", "/status/allocatable")
                .flatMap(field -> node.at(field).propertyNames().stream())
                .filter(key -> key.contains("/"))
                .distinct()
                .sorted()
                .toList();
    }

    private void createPodsInEveryState() {
        create(held("bound").spec("nodeName", "n").annotate(Keys.RECORD, "kept"));
        create(held("unbound").annotate(Keys.INTENT, "n,1,v1-1"));
        create(held("shared").finalizer(THEIRS));
        create(pod("theirs").finalizer(THEIRS));
        api.patch(Manifests.podPath(create(held("finished"))) + "/status", Map.of("status", Map.of("phase", "Failed")));
        JsonNode deleted =
                api.post("/api/v1/namespaces/kube-system/pods", held("deleted").build());
        api.delete(Manifests.podPath(deleted), Map.of("gracePeriodSeconds", 0));
    }

    private Map<String, List<String>> finalizersByPod() {
        return api.list("/api/v1/pods").stream().collect(Collectors.toMap(Manifests::name, Manifests::finalizers));
    }

    private JsonNode create(PodFixture pod) {
        return api.post(PODS, pod.build());
    }

    private void remove(JsonNode pod) {
        api.patch(Manifests.podPath(pod), "{\"metadata\": {\"finalizers\": null}}");
        api.delete(Manifests.podPath(pod), Map.of("gracePeriodSeconds", 0));
    }

    private static PodFixture held(String name) {
        return pod(name, Keys.BIREN, 1).finalizer(FINALIZER);
    }

    private static CommandRun release(Path kubeconfig) {
        return CommandRun.berth("release-pods", "--kubeconfig=" + kubeconfig);
    }

    private static CommandRun release(Path kubeconfig, String flag) {
        return CommandRun.berth("release-pods", "--kubeconfig=" + kubeconfig, flag);
    }
}
