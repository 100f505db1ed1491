package io.gpuberth.scheduler.cache;

import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_ALLOCATED;
import static io.gpuberth.testkit.Keys.NVIDIA_CORES;
import static io.gpuberth.testkit.Keys.NVIDIA_MEMORY;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StillCluster;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class QuotasTest {
    private static final String FITS = "";
    private static final String MEMORY = "the namespace's quota on nvidia.com/gpumem would be exceeded";
    private static final String CORES = "the namespace's quota on nvidia.com/gpucores would be exceeded";
    private static final String MEMORY_5000 = "hard: {limits.nvidia.com/gpumem: 5k}\n";

    private final StillCluster cluster =
            new StillCluster().node(NodeFixture.nvidia("a", 2, 8000)).node(NodeFixture.nvidia("b", 2, 8000));

    /** The namespace already holds 1,000 MiB and 20 cores on another node. */
    static Stream<Arguments> rows() {
        String forHigh = MEMORY_5000
                + "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}";
        return Stream.of(
                arguments("exactly what is left", MEMORY_5000, share(1, 4000), FITS),
                arguments("one MiB more", MEMORY_5000, share(1, 4001), MEMORY),
                arguments("each card is charged", MEMORY_5000, share(2, 2001), MEMORY),
                arguments(
                        "half of a card",
                        MEMORY_5000,
                        pod("p", NVIDIA, 1).limit("nvidia.com/gpumem-percentage", 50),
                        FITS),
                arguments("a whole card costs its size", MEMORY_5000, pod("p", NVIDIA, 1), MEMORY),
                arguments(
                        "app containers add up",
                        MEMORY_5000,
                        share(1, 3000).container("b").limit(NVIDIA, 1).limit(NVIDIA_MEMORY, 3000),
                        MEMORY),
                arguments(
                        "an init container reuses",
                        MEMORY_5000,
                        share(1, 3000).initContainer("i").limit(NVIDIA, 1).limit(NVIDIA_MEMORY, 4000),
                        FITS),
                arguments(
                        "a sidecar adds",
                        MEMORY_5000,
                        share(1, 3000).sidecar("s").limit(NVIDIA, 1).limit(NVIDIA_MEMORY, 3000),
                        MEMORY),
                arguments(
                        "cores left",
                        "hard: {limits.nvidia.com/gpucores: 60}",
                        share(2, 10).limit(NVIDIA_CORES, 20),
                        FITS),
                arguments(
                        "cores exceeded",
                        "hard: {limits.nvidia.com/gpucores: 60}",
                        share(2, 10).limit(NVIDIA_CORES, 21),
                        CORES),
                arguments(
                        "a whole card costs 100 cores",
                        "hard: {limits.nvidia.com/gpucores: 119}",
                        pod("p", NVIDIA, 1),
                        CORES),
                arguments("a limit of 0 blocks", "hard: {limits.nvidia.com/gpumem: 0}", share(1, 1), MEMORY),
                arguments(
                        "requests count every card", "hard: {requests.nvidia.com/gpumem: 5k}", share(2, 2001), MEMORY),
                arguments("requests that suffice", "hard: {requests.nvidia.com/gpumem: 5k}", share(2, 2000), FITS),
                arguments("requests of cores", "hard: {requests.nvidia.com/gpucores: 119}", pod("p", NVIDIA, 1), CORES),
                arguments(
                        "the lower key is requests",
                        "hard: {requests.nvidia.com/gpumem: 1k, limits.nvidia.com/gpumem: 5k}",
                        share(1, 1),
                        MEMORY),
                arguments(
                        "the lower key is limits",
                        "hard: {requests.nvidia.com/gpumem: 5k, limits.nvidia.com/gpumem: 1k}",
                        share(1, 1),
                        MEMORY),
                arguments("another vendor's quota", "hard: {limits.hygon.com/dcumem: 0}", share(1, 1), FITS),
                arguments("outside the scope", forHigh, share(1, 8000), FITS),
                arguments(
                        "only pods in the scope count",
                        forHigh,
                        share(1, 5000).spec("priorityClassName", "high"),
                        FITS),
                arguments("inside the scope", forHigh, share(1, 5001).spec("priorityClassName", "high"), MEMORY),
                arguments("no deadline", MEMORY_5000 + "scopes: [Terminating]", share(1, 8000), FITS),
                arguments(
                        "a deadline",
                        MEMORY_5000 + "scopes: [Terminating]",
                        share(1, 8000).spec("activeDeadlineSeconds", 5),
                        MEMORY));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("rows")
    void judgesAPodAgainstWhatIsLeft(String name, String quota, PodFixture pod, String refusal) {
        cluster.quota("team", "q", quota).pod("team", holder(), "Running");

        assertThat(cluster.refusal("team", pod, "b")).isEqualTo(refusal);
    }

    @Test
    void namespacesAreApart() {
        cluster.quota("team", "q", MEMORY_5000).pod("other", holder(), "Running");

        assertThat(cluster.refusal("team", share(1, 5000), "b")).isEqualTo(FITS);
        assertThat(cluster.refusal("other", share(2, 8000), "b")).isEqualTo(FITS);
    }

    @Test
    void aFinishedPodGivesBackItsShare() {
        cluster.quota("team", "q", MEMORY_5000).pod("team", holder(), "Running");
        assertThat(cluster.refusal("team", share(1, 5000), "b")).isEqualTo(MEMORY);

        cluster.pod("team", holder(), "Succeeded");
        assertThat(cluster.refusal("team", share(1, 5000), "b")).isEqualTo(FITS);
    }

    @Test
    void aPodOnUnknownCardsIsStillCharged() {
        cluster.quota("team", "q", MEMORY_5000).pod("team", share(2, 2000).spec("nodeName", "a"), "Running");

        assertThat(cluster.refusal("team", share(1, 1000), "b")).isEqualTo(FITS);
        assertThat(cluster.refusal("team", share(1, 1001), "b")).isEqualTo(MEMORY);
    }

    @Test
    void theTightestQuotaHoldsUntilItIsLifted() {
        cluster.quota("team", "loose", MEMORY_5000).quota("team", "tight", "hard: {limits.nvidia.com/gpumem: 100}");
        assertThat(cluster.refusal("team", share(1, 101), "b")).isEqualTo(MEMORY);

        cluster.quota("team", "tight", "hard: {pods: 5}");
        assertThat(cluster.refusal("team", share(1, 101), "b")).isEqualTo(FITS);
    }

    @Test
    void wholeCardsOfNvidiasOwnPluginAreChargedAsTheyWereJudged() {
        cluster.node(NodeFixture.plain("own").resource(NVIDIA, 4))
                .quota("team", "q", "hard: {limits.nvidia.com/gpucores: 150}");
        assertThat(cluster.refusal("team", pod("first", NVIDIA, 1), "own")).isEqualTo(FITS);

        cluster.pod("team", pod("first", NVIDIA, 1).spec("nodeName", "own"), "Running");
        assertThat(cluster.refusal("team", pod("second", NVIDIA, 1), "own")).isEqualTo(CORES);
    }

    private static PodFixture share(int cards, int memory) {
        return pod("p", NVIDIA, cards).limit(NVIDIA_MEMORY, memory);
    }

    private static PodFixture holder() {
        return pod("holder", NVIDIA, 1)
                .limit(NVIDIA_MEMORY, 1000)
                .limit(NVIDIA_CORES, 20)
                .spec("nodeName", "a")
                .annotate(NVIDIA_ALLOCATED, "GPU-a-0,NVIDIA,1000,20:;");
    }
}
