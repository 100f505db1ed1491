package io.gpuberth.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Keeps the benchmark runnable. It judges no figure. */
class BenchmarkIT {
    @Test
    void theFloorAndBerthBindEveryPodOfASmallCase() throws IOException {
        var options = BenchmarkOptions.parse("--cases=quota", "--nodes=3", "--pods=8", "--runs=1", "--warm-up=0");

        assertThat(Benchmark.measure(options))
                .allSatisfy(
                        result -> assertThat(result.podsPerSecond()).isFinite().isPositive())
                .extracting(RunResult::extenderKind)
                .containsExactly(ExtenderKind.FLOOR, ExtenderKind.BERTH);
    }
}
