package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_CORES;
import static io.gpuberth.testkit.Keys.NVIDIA_MEMORY;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** What a plugin or kubelet would serve wrongly is refused by filter and by bind. */
class UnservableTest extends Scripted {
    private static final String OLD = "v1.30.14-eks-1";
    private static final String TOO_OLD = "older than 1.31";

    static Stream<Arguments> rows() {
        NodeFixture hami = NodeFixture.nvidia("n", 2, 8000);
        NodeFixture shared = NodeFixture.gpushare("n", 2, 16);
        return Stream.of(
                arguments("an init share", hami, OLD, init().limit(NVIDIA_MEMORY, 10), TOO_OLD),
                arguments("on 1.28", hami, "v1.28.0", init().limit(NVIDIA_MEMORY, 10), TOO_OLD),
                arguments("on 1.31", hami, "v1.31.0", init().limit(NVIDIA_MEMORY, 10), ""),
                arguments("on an unknown kubelet", hami, "", init().limit(NVIDIA_MEMORY, 10), ""),
                arguments("all the cores, by name", hami, OLD, init().limit(NVIDIA_CORES, 100), TOO_OLD),
                arguments("a whole card", hami, OLD, init(), ""),
                arguments("an app container's share", hami, OLD, nvidia("p", 10), ""),
                arguments(
                        "a node that advertises the share",
                        NodeFixture.nvidia("n", 2, 8000).resource(NVIDIA_MEMORY, 16000),
                        OLD,
                        init().limit(NVIDIA_MEMORY, 10),
                        ""),
                arguments(
                        "a sidecar",
                        hami,
                        OLD,
                        pod("p").sidecar("s").limit(NVIDIA, 1).limit("nvidia.com/gpumem-percentage", 10),
                        TOO_OLD),
                arguments("two replicas under MPS", replicas("mps"), "", pod("p", NVIDIA, 2), "MPS"),
                arguments(
                        "one in each container",
                        replicas("mps"),
                        "",
                        init().container("c").limit(NVIDIA, 1),
                        ""),
                arguments("two time slices", replicas("time-slicing"), "", pod("p", NVIDIA, 2), ""),
                arguments("gpu-count", shared, "", pod("p", Keys.GPU_COUNT, 1), "the plugin gives none"),
                arguments(
                        "gpu-count beside a share",
                        shared,
                        "",
                        pod("p", Keys.GPU_MEM, 4).limit(Keys.GPU_COUNT, 2),
                        "the plugin gives none"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("rows")
    void filterAndBindAgree(String name, NodeFixture node, String kubelet, PodFixture asking, String words) {
        store.edit(world.addNode(node), it -> it.withObject("/status/nodeInfo").put("kubeletVersion", kubelet));
        world.options = World.options(ServedScope.WHOLE_CLUSTER, false);
        Instance replica = ready();
        // This pod has the demand of one that names all the cores, and must not answer for it.
        refusal(replica, add("other", init()), "n");
        JsonNode pod = add(asking);

        assertThat(Stream.of(refusal(replica, pod, "n"), outcome(replica.bind(pod, "n"))))
                .allSatisfy(said -> assertThat(said).contains(words).matches(it -> it.isEmpty() == words.isEmpty()));
    }

    @Test
    void withBerthsTotalsAnOldKubeletTakesAnInitShare() {
        store.edit(
                world.addNode(NodeFixture.nvidia("n", 2, 8000)),
                it -> it.withObject("/status/nodeInfo").put("kubeletVersion", OLD));
        Instance replica = ready();
        time.run(100);

        assertThat(refusal(replica, add(init().limit(NVIDIA_MEMORY, 10)), "n")).isEmpty();
    }

    private static PodFixture init() {
        return pod("p").initContainer("i").limit(NVIDIA, 1);
    }

    private static NodeFixture replicas(String strategy) {
        return NodeFixture.plain("n").resource(NVIDIA, 8).label("nvidia.com/gpu.sharing-strategy", strategy);
    }
}
