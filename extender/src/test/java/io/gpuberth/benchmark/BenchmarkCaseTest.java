package io.gpuberth.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BenchmarkCaseTest {
    @Test
    void theEasyCaseHasSevenSizes() {
        PodSizes sizes = BenchmarkCase.SEVEN_SIZES.sizes(300);

        assertThat(Set.copyOf(sizes.queue())).hasSize(7).isEqualTo(Set.copyOf(sizes.calls()));
    }

    @ParameterizedTest
    @EnumSource(names = "SEVEN_SIZES", mode = EnumSource.Mode.EXCLUDE)
    void inTheOtherCasesNoSizeComesTwice(BenchmarkCase benchmarkCase) {
        PodSizes sizes = benchmarkCase.sizes(300);

        assertThat(Set.copyOf(sizes.queue())).hasSize(300).noneMatch(Set.copyOf(sizes.calls())::contains);
        assertThat(Set.copyOf(sizes.calls())).hasSameSizeAs(sizes.calls());
        assertThat(benchmarkCase.sizes(300)).isEqualTo(sizes);
    }

    @Test
    void theQuotaIsUsedUpByTheQueueUnlessOneCallNeedsMore() {
        assertThat(new PodSizes(List.of(4000, 5000), List.of(8000)).tightestQuota())
                .isEqualTo(9000);
        assertThat(new PodSizes(List.of(1000, 2000), List.of(8000)).tightestQuota())
                .isEqualTo(8000);
    }

    @Test
    void runningPodsTakeHalfOfEachNodesCards() {
        List<RunningPod> pods = RunningPod.on(List.of("a", "b"));

        assertThat(pods).extracting(RunningPod::node).containsExactly("a", "a", "a", "a", "b", "b", "b", "b");
        assertThat(pods).extracting(RunningPod::name).doesNotHaveDuplicates();
    }
}
