package io.gpuberth.testkit;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.placedByHami;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The integration tests mean something only if these models notice a broken promise. */
class KubeletAdmissionTest {
    private final Map<String, ObjectNode> pods = new TreeMap<>();
    private ObjectNode node;
    private final KubeletAdmission admission = new KubeletAdmission(new PluginApi() {
        @Override
        public Optional<JsonNode> node(String name) {
            return Optional.of(node);
        }

        @Override
        public Optional<JsonNode> pod(String namespace, String name) {
            return Optional.ofNullable(pods.get(name));
        }

        @Override
        public List<JsonNode> pendingPods(String name) {
            return pods.values().stream()
                    .filter(pod -> Manifests.phase(pod).isEmpty())
                    .map(JsonNode.class::cast)
                    .toList();
        }

        @Override
        public void annotatePod(String namespace, String name, Map<String, String> annotations) {
            annotations.forEach(pods.get(name).withObject("/metadata/annotations")::put);
        }

        @Override
        public void removeNodeAnnotation(String name, String key) {
            node.withObject("/metadata/annotations").remove(key);
        }
    });

    static Stream<Arguments> batches() {
        var shared = NodeFixture.gpushare("n", 2, 16);
        var biren = NodeFixture.biren("n", 2);
        var nvidia = NodeFixture.nvidia("n", 1, 1000);
        var lockedForA = NodeFixture.biren("n", 2).annotate(Keys.NODE_LOCK, "2025-01-01T00:00:00Z,default,a");
        return Stream.of(
                row("unequal shares", shared, "", placedByGpushare("a", "n", 0, 10), placedByGpushare("b", "n", 0, 6)),
                row(
                        "too much memory",
                        shared,
                        "overfills device 0",
                        placedByGpushare("a", "n", 0, 10),
                        placedByGpushare("b", "n", 0, 7)),
                row(
                        "equal shares swap",
                        shared,
                        "promised [1] for container 0 and got [0]",
                        placedByGpushare("a", "n", 0, 4),
                        placedByGpushare("b", "n", 1, 4)),
                row(
                        "no assignment",
                        shared,
                        "no-gpu-has-4GiB",
                        PodFixture.pod("a", Keys.GPU_MEM, 4).spec("nodeName", "n")),
                row("the lock's owner", lockedForA, "", placedByHami("a", "n", "card_1")),
                row(
                        "another pod's lock",
                        lockedForA,
                        "and got [card_0]",
                        placedByHami("a", "n", "card_0"),
                        placedByHami("b", "n", "card_1")),
                row(
                        "one card twice",
                        biren,
                        "overfills device card_0",
                        placedByHami("a", "n", "card_0")
                                .container("second")
                                .limit(Keys.BIREN, 1)
                                .annotate(Keys.BIREN_ALLOCATED, "card_0,Biren,0,0:;card_0,Biren,0,0:;")),
                row("an unknown card", biren, "unknown device", placedByHami("a", "n", "card_7")),
                row(
                        "an init container's share is reused",
                        nvidia,
                        "",
                        nvidia("800,0", "900,0").initContainer("warm").limit(Keys.NVIDIA, 1)),
                row(
                        "a sidecar's share is not",
                        nvidia,
                        "overfills",
                        nvidia("800,0", "900,0").sidecar("log").limit(Keys.NVIDIA, 1)),
                row(
                        "too many cores",
                        nvidia,
                        "cores=120",
                        nvidia("1,60", "1,60").container("second").limit(Keys.NVIDIA, 1)),
                row("another size", nvidia, "asked for 500 MiB", nvidia("400,0").limit(Keys.NVIDIA_MEMORY, 500)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("batches")
    void flagsBrokenPromises(String name, NodeFixture on, String problem, List<PodFixture> batch) {
        node = on.build();
        for (JsonNode pod :
                KubeletAdmission.inOrder(batch.stream().map(this::bound).toList())) {
            admission.admit(pod);
            pods.get(Manifests.name(pod)).putObject("status").put("phase", "Running");
        }
        if (problem.isEmpty()) {
            assertThat(admission.problems()).isEmpty();
            assertThat(Manifests.annotation(node, Keys.NODE_LOCK)).isEmpty();
        } else {
            assertThat(String.join("\n", admission.problems())).contains(problem);
        }
    }

    @Test
    void aDeletedPodUsesUpTheAssignmentOfTheNext() {
        node = NodeFixture.gpushare("n", 2, 16).build();
        JsonNode deleted = bound(placedByGpushare("a", "n", 0, 4));
        pods.remove("a");
        JsonNode next = bound(placedByGpushare("b", "n", 1, 4));

        admission.admit(deleted);
        assertThat(admission.problems()).isEmpty();
        assertThat(admission.given("a")).isEmpty();

        admission.admit(next);
        assertThat(admission.problems()).containsExactly("default/b on n got no device: no-gpu-has-4GiB-to-run");
    }

    @Test
    void aDeletedPodCrashesBirensPluginUntilItIsStartedAgain() {
        node = NodeFixture.biren("n", 2).build();
        JsonNode deleted = bound(placedByHami("a", "n", "card_0"));
        pods.remove("a");

        assertThat(admission.admit(deleted)).isFalse();
        JsonNode next = bound(placedByHami("b", "n", "card_1"));
        assertThat(admission.admit(next)).isFalse();
        admission.startPlugins("n");
        assertThat(admission.admit(next)).isTrue();

        assertThat(admission.problems()).singleElement().asString().contains("default/a", "crashed the plugin");
    }

    @Test
    void aStoppedPluginFailsOnlyDevicePodsOfItsNode() {
        node = NodeFixture.gpushare("n", 2, 16).build();
        admission.stopPlugins("m");

        assertThat(admission.admit(bound(placedByGpushare("a", "m", 0, 4)))).isFalse();
        assertThat(admission.admit(bound(PodFixture.pod("b").spec("nodeName", "m"))))
                .isTrue();
        assertThat(admission.admit(bound(placedByGpushare("c", "n", 0, 5)))).isTrue();
        assertThat(admission.problems()).isEmpty();
    }

    @Test
    void anInitContainersShareIsNeverFreeForAnotherPod() {
        node = NodeFixture.nvidia("n", 1, 1000).build();
        admission.admit(bound(nvidia("800,0", "100,0").initContainer("warm").limit(Keys.NVIDIA, 1)));
        pods.get("a").putObject("status").put("phase", "Running");

        admission.admit(bound(nvidiaPod("b", "500,0")));

        assertThat(admission.problems()).singleElement().asString().contains("default/b", "memory=1300");
    }

    static Stream<Arguments> realTimes() {
        var many = placedByHami("a", "n", "card_0");
        var devices = new StringBuilder("card_0,Biren,0,0:;");
        for (int i = 1; i < 16; i++) {
            many.container("c" + i).limit(Keys.BIREN, 1);
            devices.append("card_" + i + ",Biren,0,0:;");
        }
        return Stream.of(
                arguments(400, NodeFixture.gpushare("n", 2, 16), placedByGpushare("a", "n", 0, 4)),
                arguments(1_350, NodeFixture.biren("n", 1), placedByHami("a", "n", "card_0")),
                arguments(1_850, NodeFixture.nvidia("n", 1, 1000), nvidia("1,0")),
                arguments(12_700, NodeFixture.biren("n", 16), many.annotate(Keys.BIREN_ALLOCATED, devices.toString())));
    }

    @ParameterizedTest(name = "{0} ms")
    @MethodSource("realTimes")
    void keepsThePaceOfTheRealPlugins(long millis, NodeFixture on, PodFixture pod) {
        node = on.annotate(Keys.NODE_LOCK, "2025-01-01T00:00:00Z,default,a").build();
        var waits = new ArrayList<Duration>();
        admission.setPace(waits::add);

        assertThat(admission.admit(bound(pod))).isTrue();

        assertThat(waits.stream().mapToLong(Duration::toMillis).sum()).isCloseTo(millis, withinPercentage(10));
    }

    /** Stores the pod, and returns it as the kubelet first sees it. */
    private JsonNode bound(PodFixture fixture) {
        ObjectNode pod = fixture.build();
        pod.withObject("/metadata").put("namespace", "default").put("uid", Manifests.name(pod));
        pods.put(Manifests.name(pod), pod);
        return pod.deepCopy();
    }

    private static Arguments row(String name, NodeFixture node, String problem, PodFixture... batch) {
        return arguments(name, node, problem, List.of(batch));
    }

    private static PodFixture nvidia(String... memoryAndCores) {
        return nvidiaPod("a", memoryAndCores);
    }

    private static PodFixture nvidiaPod(String name, String... memoryAndCores) {
        String devices = Stream.of(memoryAndCores)
                .map(each -> "GPU-n-0,NVIDIA," + each + ":;")
                .collect(Collectors.joining());
        return PodFixture.pod(name, Keys.NVIDIA, 1)
                .spec("nodeName", "n")
                .annotate(Keys.NVIDIA_ALLOCATED, devices)
                .annotate(Keys.NVIDIA_TO_ALLOCATE, devices)
                .annotate(Keys.BOUND_NODE, "n")
                .annotate(Keys.BIND_PHASE, "allocating")
                .annotate(Keys.BIND_TIME, "1");
    }
}
