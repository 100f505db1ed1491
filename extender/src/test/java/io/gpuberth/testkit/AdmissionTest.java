package io.gpuberth.testkit;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.placedByHami;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The integration tests mean something only if these models notice a broken promise. */
class AdmissionTest {
    private final Map<String, ObjectNode> pods = new TreeMap<>();
    private ObjectNode node;
    private final Admission admission = new Admission(new PluginApi() {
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
        var arrivals = new ArrayList<JsonNode>();
        for (PodFixture fixture : batch) {
            ObjectNode pod = fixture.build();
            pod.withObject("/metadata").put("namespace", "default").put("uid", Manifests.name(pod));
            pods.put(Manifests.name(pod), pod);
            arrivals.add(pod.deepCopy());
        }
        for (JsonNode pod : Admission.inOrder(arrivals)) {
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

    private static Arguments row(String name, NodeFixture node, String problem, PodFixture... batch) {
        return arguments(name, node, problem, List.of(batch));
    }

    private static PodFixture nvidia(String... memoryAndCores) {
        String slots = Stream.of(memoryAndCores)
                .map(each -> "GPU-n-0,NVIDIA," + each + ":;")
                .collect(Collectors.joining());
        return PodFixture.pod("a", Keys.NVIDIA, 1)
                .spec("nodeName", "n")
                .annotate(Keys.NVIDIA_ALLOCATED, slots)
                .annotate(Keys.NVIDIA_TO_ALLOCATE, slots)
                .annotate(Keys.BOUND_NODE, "n")
                .annotate(Keys.BIND_PHASE, "allocating")
                .annotate(Keys.BIND_TIME, "1");
    }
}
