package io.gpuberth.device.hami;

import static io.gpuberth.device.hami.HamiFixtures.share;
import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.PodFixture.pod;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.input.YamlFile;
import io.gpuberth.model.Allocation;
import io.gpuberth.report.QuotaUse;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StillCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The counterparts of HAMi's defaultMemory and memoryFactor. */
class MemoryDefaultsTest {
    private static final String DECLARED =
            "[{name: nvidia, default-memory: 3000, memory-factor: 1024}, {name: hygon, default-memory: 3000}]";

    private final StillCluster cluster = new StillCluster(
                    Declarations.vendors(YamlFile.parse(DECLARED).get(0)))
            .node(NodeFixture.nvidia("hami", 2, 8192))
            .node(NodeFixture.plain("own").resource(NVIDIA, 2).label(NVIDIA + ".memory", "16000"))
            .node(NodeFixture.plain("unlabelled").resource(NVIDIA, 2))
            .node(HamiFixtures.hygon());

    static Stream<Arguments> grants() {
        return Stream.of(
                arguments("the default is not multiplied", pod("p", NVIDIA, 1), "hami", "3000/0"),
                arguments("0 names no size", share(1, 0), "hami", "3000/0"),
                arguments("a size is multiplied", share(2, 2), "hami", "2048/0 2048/0"),
                arguments("a percentage is not", pod("p", NVIDIA, 1).limit(HamiFixtures.PERCENT, 50), "hami", "4096/0"),
                arguments("a whole card", pod("p", NVIDIA, 1).limit(HamiFixtures.PERCENT, 100), "hami", "8192/100"),
                arguments("NVIDIA's own plugin gives its card", pod("p", NVIDIA, 1), "own", "16000/100"),
                arguments(
                        "also of unknown size",
                        pod("p", NVIDIA, 1).container("b").limit(NVIDIA, 1),
                        "unlabelled",
                        "0/100 0/100"),
                arguments("one Hygon card", pod("p", HamiFixtures.DCU, 1), "n", "3000/100"),
                arguments("several come whole", pod("p", HamiFixtures.DCU, 2), "n", "65520/100 32752/100"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void grants(String name, PodFixture pod, String node, String expected) {
        NodeView view = requireNonNull(cluster.cache().view(node));
        Allocation plan = (Allocation) cluster.evaluate("team", pod).place(view, view.offered());
        assertThat(plan.grants().stream()
                        .map(grant -> grant.memory() + "/" + grant.cores())
                        .collect(Collectors.joining(" ")))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"0, 3000, 3000", "0, 8192, 8192", "2, 2048, 2048"})
    void aRunningPodKeepsWhatItWasGiven(int limit, int recorded, long counted) {
        cluster.pod("team", running(limit, recorded), "Running");
        BoundPod bound =
                requireNonNull(cluster.cache().view("hami")).boundPods().get(0);
        assertThat(bound.fault()).isEmpty();
        assertThat(bound.allocation().total(NVIDIA).memory()).isEqualTo(counted);
    }

    @Test
    void aQuotaCountsInTheSameUnit() {
        cluster.quota("team", "q", "hard: {limits.nvidia.com/gpumem: 6}").pod("team", running(2, 2048), "Running");
        assertThat(QuotaUse.all(cluster.cache(), false))
                .containsExactly(new QuotaUse("team", "q", Keys.NVIDIA_MEMORY, 2, 6));
        assertThat(cluster.refusal("team", share(1, 4), "hami")).isEmpty();
        assertThat(cluster.refusal("team", share(1, 5), "hami")).contains("quota");
        assertThat(cluster.refusal("team", pod("p", NVIDIA, 1), "hami")).isEmpty();
        assertThat(cluster.refusal("team", pod("p", NVIDIA, 1), "own")).contains("quota");
    }

    @Test
    void adviceIsInThatUnitAndSpellsTheKeyAsTheQuotaDoes(@TempDir Path folder) throws IOException {
        Path settings = Files.writeString(folder.resolve("settings.yaml"), "vendors: " + DECLARED);
        String quota = "{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.nvidia.com/gpumem: 4}}}";
        Path objects = Files.writeString(
                folder.resolve("cluster.yaml"),
                String.join(
                        "\n---\n",
                        "# Objects",
                        NodeFixture.nvidia("n", 1, 8192).build().toString(),
                        share(1, 6).build().toString(),
                        quota));
        assertThat(CommandRun.berth("explain", "p", "--config=" + settings, "--cluster-file=" + objects)
                        .out())
                .contains("Ask for at most nvidia.com/gpumem: 4,", "requests.nvidia.com/gpumem by 2, to 6,");
        assertThat(cluster.refusal("team", pod("p", NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, "4Gi"), "hami"))
                .endsWith("it counts units of 1024 MiB, so write 4");
    }

    private static PodFixture running(int limit, int recorded) {
        return pod("old", NVIDIA, 1)
                .limit(Keys.NVIDIA_MEMORY, limit)
                .spec("nodeName", "hami")
                .annotate(Keys.NVIDIA_ALLOCATED, "GPU-hami-0,NVIDIA," + recorded + ",0:;");
    }
}
