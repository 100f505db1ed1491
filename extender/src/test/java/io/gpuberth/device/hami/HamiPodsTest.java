package io.gpuberth.device.hami;

import static io.gpuberth.device.hami.HamiFixtures.DCU;
import static io.gpuberth.device.hami.HamiFixtures.PERCENT;
import static io.gpuberth.device.hami.HamiFixtures.VA;
import static io.gpuberth.device.hami.HamiFixtures.known;
import static io.gpuberth.device.hami.HamiFixtures.share;
import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.BIREN_HALF;
import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_CORES;
import static io.gpuberth.testkit.Keys.NVIDIA_MEMORY;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Ask;
import io.gpuberth.testkit.PodFixture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class HamiPodsTest {
    static Stream<Arguments> asks() {
        return Stream.of(
                arguments("a count alone takes whole cards", pod("p", NVIDIA, 2), "main APP 2 x 100%, 100 cores"),
                arguments("a size leaves the cores open", share(1, 3000), "main APP 1 x 3000 MiB, 0 cores"),
                arguments(
                        "a size as the API server writes it",
                        pod("p", NVIDIA, 1).limit(NVIDIA_MEMORY, "3k"),
                        "main APP 1 x 3000 MiB, 0 cores"),
                arguments("a percentage", pod("p", NVIDIA, 1).limit(PERCENT, 40), "main APP 1 x 40%, 0 cores"),
                arguments(
                        "100 percent is exclusive",
                        pod("p", NVIDIA, 1).limit(PERCENT, 100),
                        "main APP 1 x 100%, 100 cores"),
                arguments("the size wins", share(1, 3000).limit(PERCENT, 40), "main APP 1 x 3000 MiB, 0 cores"),
                arguments(
                        "100 percent beside a size is still exclusive",
                        share(1, 3000).limit(PERCENT, 100),
                        "main APP 1 x 3000 MiB, 100 cores"),
                arguments("a size of 0 is all memory and no cores", share(1, 0), "main APP 1 x 100%, 0 cores"),
                arguments("so is 0 percent", pod("p", NVIDIA, 1).limit(PERCENT, 0), "main APP 1 x 100%, 0 cores"),
                arguments(
                        "cores alone take all memory",
                        pod("p", NVIDIA, 1).limit(NVIDIA_CORES, 30),
                        "main APP 1 x 100%, 30 cores"),
                arguments("0 cores stay 0", pod("p", NVIDIA, 1).limit(NVIDIA_CORES, 0), "main APP 1 x 100%, 0 cores"),
                arguments(
                        "cores above 100 are 100",
                        share(2, 10).limit(NVIDIA_CORES, 200),
                        "main APP 2 x 10 MiB, 100 cores"),
                arguments(
                        "priority changes nothing",
                        share(1, 10).limit("nvidia.com/priority", 0),
                        "main APP 1 x 10 MiB, 0 cores"),
                arguments("no cards, whatever the share", share(0, 3000), ""),
                arguments("a static MIG slice is the scheduler's", pod("p", "nvidia.com/mig-3g.20gb", 1), ""),
                arguments(
                        "in the kubelet's order",
                        share(1, 10)
                                .sidecar("s")
                                .limit(NVIDIA, 1)
                                .limit(NVIDIA_MEMORY, 20)
                                .initContainer("plain")
                                .initContainer("i")
                                .limit(NVIDIA, 2),
                        "s SIDECAR 1 x 20 MiB, 0 cores; i INIT 2 x 100%, 100 cores; main APP 1 x 10 MiB, 0 cores"),
                arguments(
                        "Hygon takes all cores even with a size",
                        pod("p", DCU, 1).limit("hygon.com/dcumem", 2000),
                        "main APP 1 x 2000 MiB, 100 cores"),
                arguments(
                        "Hygon with cores",
                        pod("p", DCU, 1).limit("hygon.com/dcucores", 60),
                        "main APP 1 x 100%, 60 cores"),
                arguments("Vastai", pod("p", VA, 2), "main APP 2 x 100%, 0 cores"),
                arguments(
                        "two Biren splits in two containers",
                        pod("p", BIREN, 1).container("b").limit(BIREN_HALF, 2),
                        "main APP 1 x 100%, 0 cores; b APP 2 x 100%, 0 cores"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("asks")
    void readsLimitsWithHamisDefaults(String name, PodFixture pod, String expected) {
        PodInfo known = known(pod);

        assertThat(known.fault()).isEmpty();
        assertThat(known.demand().needs().stream()
                        .flatMap(need -> need.asks().stream())
                        .map(HamiPodsTest::describe)
                        .collect(Collectors.joining("; ")))
                .isEqualTo(expected);
    }

    static Stream<Arguments> faults() {
        return Stream.of(
                arguments(
                        "a share with no count",
                        pod("p", NVIDIA_MEMORY, 3000),
                        "without which the kubelet never calls the plugin; add nvidia.com/gpu: 1"),
                arguments(
                        "a size in bytes",
                        pod("p", NVIDIA, 1).limit(NVIDIA_MEMORY, "4Gi"),
                        "is a size in bytes; it counts MiB, so write 4096"),
                arguments(
                        "over 100 percent",
                        pod("p", NVIDIA, 1).limit(PERCENT, 101),
                        "is more than the most that can be asked for, 100"),
                arguments(
                        "Hygon memory of two cards",
                        pod("p", DCU, 2).limit("hygon.com/dcumem", 10),
                        "a share of 2 cards, which the plugin would give it whole"),
                arguments(
                        "Hygon cores of two cards",
                        pod("p", DCU, 2).limit("hygon.com/dcucores", 10),
                        "a share of 2 cards, which the plugin would give it whole"),
                arguments("half a card", pod("p", NVIDIA, "500m"), "is not a whole number"),
                arguments(
                        "mig mode",
                        share(1, 10).annotate("nvidia.com/vgpu-mode", "mig"),
                        "asks for mig mode, which Berth does not schedule"),
                arguments(
                        "numa-bind is no boolean",
                        share(1, 10).annotate("nvidia.com/numa-bind", "yes"),
                        "is not true or false"),
                arguments(
                        "unknown node policy",
                        share(1, 10).annotate("hami.io/node-scheduler-policy", "pack"),
                        "is not one of least-waste, binpack, spread"),
                arguments(
                        "unknown word in a chain",
                        share(1, 10).annotate("hami.io/gpu-scheduler-policy", "numa,pack"),
                        "spread, topology-aware, mutex, numa"),
                arguments(
                        "two vendors",
                        share(1, 10).container("b").limit(BIREN, 1),
                        "biren and nvidia, whose plugins share one node lock"),
                arguments(
                        "two Biren splits in one container",
                        pod("p", BIREN, 1).limit(BIREN_HALF, 1),
                        "asks for two Biren resources"),
                arguments(
                        "a split that SVI lacks",
                        pod("p", "birentech.com/1-8-gpu", 1),
                        "birentech.com/1-4-gpu (1/4 of a card)"),
                arguments(
                        "a Biren memory size",
                        pod("p", BIREN, 1).limit("birentech.com/gpumem", 100),
                        "no memory size or other split can be asked for"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("faults")
    void saysWhyAPodCanNeverBeServed(String name, PodFixture pod, String words) {
        assertThat(known(pod).fault()).contains(words);
    }

    private static String describe(Ask ask) {
        String memory = ask.memory() > 0 ? ask.memory() + " MiB" : ask.memoryPercent() + "%";
        return "%s %s %d x %s, %d cores".formatted(ask.container(), ask.lifetime(), ask.count(), memory, ask.cores());
    }
}
