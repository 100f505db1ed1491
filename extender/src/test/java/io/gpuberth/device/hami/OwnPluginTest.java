package io.gpuberth.device.hami;

import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.model.Pool;
import io.gpuberth.report.QuotaUse;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StillCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class OwnPluginTest {
    private static final String SHARED = "nvidia.com/gpu.shared";

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            not shared             | gpu        | 2 | none         | 2  | 1  | whole 16000/100
            time slices            | gpu        | 8 | time-slicing | 2  | 4  | time-slicing 4000/25
            MPS                    | gpu        | 6 | mps          | 2  | 3  | mps 5333/33
            renamed                | gpu.shared | 8 | time-slicing | 2  | 4  | time-slicing 4000/25
            renamed, under MPS     | gpu.shared | 8 | mps          | 2  | 4  | mps 4000/25
            an older release       | gpu        | 8 | ''           | 2  | 4  | time-slicing 4000/25
            no number of replicas  | gpu        | 8 | time-slicing | 2  | x  | time-slicing 4000/25
            no number of cards     | gpu        | 8 | time-slicing | '' | 4  | time-slicing 4000/25
            no numbers             | gpu.shared | 8 | ''           | '' | '' | shared 16000/100
            fewer than labelled    | gpu        | 4 | time-slicing | 2  | 4  | time-slicing 8000/50
            sharing has been ended | gpu        | 2 | mps          | 2  | 4  | whole 16000/100
            """)
    void readsWhatADeviceIs(
            String name,
            String resource,
            int advertised,
            String strategy,
            String cards,
            String replicas,
            String expected) {
        List<Pool> pools = HamiFixtures.state(
                        labelled(strategy, cards, replicas).resource("nvidia.com/" + resource, advertised))
                .pools();
        assertThat(pools).extracting(Pool::resource).containsExactly("nvidia.com/" + resource);
        assertThat(pools.get(0).devices())
                .hasSize(advertised)
                .map(device -> device.mode() + " " + device.capacity().memory() + "/"
                        + device.capacity().cores())
                .containsOnly(expected);
    }

    static Stream<Arguments> fits() {
        return Stream.of(
                arguments("a plain pod", sliced(NVIDIA), pod("p", NVIDIA, 2), ""),
                arguments(
                        "two containers",
                        sliced(NVIDIA),
                        pod("p", NVIDIA, 4).container("b").limit(NVIDIA, 4),
                        ""),
                arguments(
                        "one too many",
                        sliced(NVIDIA),
                        pod("p", NVIDIA, 5).container("b").limit(NVIDIA, 4),
                        "too few"),
                arguments(
                        "the cores that a webhook adds",
                        sliced(NVIDIA),
                        pod("p", NVIDIA, 1).limit(Keys.NVIDIA_CORES, 100),
                        ""),
                arguments("a size", sliced(NVIDIA), HamiFixtures.share(1, 10), "fixed replicas"),
                arguments(
                        "an unused card",
                        sliced(NVIDIA),
                        pod("p", NVIDIA, 1).annotate("hami.io/gpu-scheduler-policy", "mutex"),
                        "fixed replicas"),
                arguments(
                        "more than a replica's part",
                        sliced(NVIDIA),
                        pod("p", NVIDIA, 1).annotate("gpuberth.io/min-device-memory", "8Gi"),
                        "min-device-memory"),
                arguments("renamed", sliced(SHARED), pod("p", SHARED, 1), ""),
                arguments(
                        "by type",
                        sliced(SHARED),
                        pod("p", SHARED, 1).annotate("nvidia.com/use-gputype", "a10"),
                        "card types"),
                arguments("two under MPS", labelled("mps", "2", "4").resource(SHARED, 8), pod("p", SHARED, 2), "MPS"),
                arguments(
                        "whole cards beside them",
                        sliced(SHARED).resource(NVIDIA, 2),
                        pod("p", NVIDIA, 2).container("b").limit(SHARED, 1),
                        ""),
                arguments(
                        "beside HAMi's plugin",
                        NodeFixture.nvidia("n", 2, 8000).resource(SHARED, 8),
                        pod("p", SHARED, 1),
                        "another device plugin"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void fits(String name, NodeFixture node, PodFixture pod, String words) {
        assertThat(new StillCluster().node(node).refusal("team", pod, "n"))
                .contains(words)
                .matches(said -> said.isEmpty() == words.isEmpty());
    }

    @ParameterizedTest
    @CsvSource({
        "gpu, gpumem, 12000, 8000",
        "gpu, gpucores, 75, 50",
        "gpu.shared, gpumem, 12000, 8000",
        "gpu.shared, gpucores, 75, 50"
    })
    void aReplicaIsChargedItsPartOfTheCard(String name, String limited, int hard, long used) {
        String resource = "nvidia.com/" + name;
        StillCluster cluster = new StillCluster()
                .node(sliced(resource))
                .quota("team", "q", "hard: {limits.nvidia.com/" + limited + ": " + hard + "}")
                .pod("team", pod("old", resource, 2).spec("nodeName", "n"), "Running");
        assertThat(QuotaUse.all(cluster.cache(), false))
                .extracting(QuotaUse::used)
                .containsExactly(used);
        assertThat(cluster.refusal("team", pod("p", resource, 1), "n")).isEmpty();
        assertThat(cluster.evaluate("team", pod("p", resource, 1)).overQuota()).isFalse();
        assertThat(cluster.refusal("team", pod("p", resource, 2), "n")).contains("quota");
    }

    @Test
    void inspectCountsReplicas(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("cluster.json"), sliced(SHARED).build().toString());
        assertThat(CommandRun.berth("inspect", "--cluster-file=" + file).out())
                .contains("nvidia.com/gpu.shared  (T4, time-slicing)", "0/8 replicas of 3.9 GiB on 2 cards");
    }

    private static NodeFixture sliced(String resource) {
        return labelled("time-slicing", "2", "4").resource(resource, 8);
    }

    private static NodeFixture labelled(String strategy, String cards, String replicas) {
        return NodeFixture.plain("n")
                .label(NVIDIA + ".product", "T4")
                .label(NVIDIA + ".memory", "16000")
                .label(NVIDIA + ".sharing-strategy", strategy)
                .label(NVIDIA + ".count", cards)
                .label(NVIDIA + ".replicas", replicas);
    }
}
