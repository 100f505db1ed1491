package io.gpuberth.device;

import static io.gpuberth.testkit.Keys.GPU_COUNT;
import static io.gpuberth.testkit.Keys.GPU_MEM;
import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Pool;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StillCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CrossCheckTest {
    private final StillCluster cluster = new StillCluster();
    private final Vendors vendors = cluster.cache().vendors();
    private final CrossCheck check = new CrossCheck(vendors);

    /** A step is the second, then the count of cards and the memory. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            the count falls first         | 0 4 64; 1 2 64; 9 2 32             | open closed open
            the count falls twice         | 0 4 64; 1 3 64; 2 1 64; 9 1 16     | open closed closed open
            the memory falls first        | 0 4 64; 1 4 48; 9 3 48             | open closed open
            the count rises first         | 0 2 32; 1 4 32; 9 4 64             | open closed open
            the memory rises first        | 0 2 32; 1 2 64; 9 4 64             | open closed open
            the card comes back           | 0 2 32; 1 1 32; 9 2 32             | open closed open
            both change at once           | 0 4 64; 1 3 48                     | open open
            the plugin changes its unit   | 0 2 32; 1 2 32320; 2 2 32          | open open open
            new cards, after a restart    | 0 4 64; 1 4 0; 2 2 64              | open none open
            new cards, with no sign of it | 0 4 64; 1 2 64; 60 2 64; 61 2 64   | open closed closed open
            a replica starts halfway      | 0 3 64; 9 3 48                     | closed open
            """)
    void gpusharesCountAndMemoryMustChangeTogether(String name, String steps, String states) {
        List<String> seen = new ArrayList<>();
        for (String step : steps.split("; ", -1)) {
            String[] words = step.split(" ", -1);
            seen.add(see(Long.parseLong(words[0]), words[1], words[2], List.of()));
        }

        assertThat(String.join(" ", seen)).isEqualTo(states);
    }

    @Test
    void aReplicaThatStartsHalfwayGoesByThePods() {
        List<PodInfo> bound = List.of(vendors.pod(PodFixture.placedByGpushare("p", "n", 0, 4)
                .annotate(Keys.SHARE_CARD_SIZE, "16")
                .build()));

        assertThat(see(0, "2", "64", bound)).isEqualTo("closed");
        assertThat(see(9, "2", "32", bound)).isEqualTo("open");
    }

    @Test
    void aNodeOpensWhenTheOtherPluginsPodEnds() {
        PodFixture theirs = pod("theirs", "volcano.sh/vgpu-memory", 1000).spec("nodeName", "n");
        cluster.node(NodeFixture.nvidia("n", 2, 8000)).pod("team", theirs, "Running");
        assertThat(cluster.refusal("team", pod("p", NVIDIA, 1), "n")).contains("in use through another plugin");

        cluster.pod("team", theirs, "Succeeded");

        assertThat(cluster.refusal("team", pod("p", NVIDIA, 1), "n")).isEmpty();
    }

    private String see(long second, String cards, String memory, List<PodInfo> bound) {
        NodeFacts node = vendors.facts()
                .node(NodeFixture.plain("n")
                        .resource(GPU_COUNT, cards)
                        .resource(GPU_MEM, memory)
                        .build());
        Pool pool = check.apply(
                        node,
                        vendors.node(node, WatchedObjects.NONE, fault -> {}),
                        List.of(),
                        bound,
                        Duration.ofSeconds(second).toNanos())
                .idle()
                .pool(GPU_MEM);
        return pool == null ? "none" : pool.closed() == null ? "open" : "closed";
    }
}
