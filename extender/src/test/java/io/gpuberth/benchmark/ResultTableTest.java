package io.gpuberth.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;

class ResultTableTest {
    @Test
    void eachRunIsComparedWithTheFloorBesideIt() {
        var results = List.of(floor(100), peer(10, 300), floor(40), peer(20, 320), floor(50), peer(15, 310));

        assertThat(ResultTable.of(results).lines().skip(2))
                .containsExactly(
                        "| `nvidia` | floor | 0.25 | 0.13 | 50 (40 to 100) | 1 | 0 | - |",
                        "| `nvidia` | peer | 168 | - | 15 (10 to 20) | 0.3 (0.1 to 0.5) | 2 | 310 (300 to 320) |");
    }

    @Test
    void theMedianOfAnEvenNumberLiesBetweenTheMiddleTwo() {
        assertThat(MedianAndRange.of(List.of(9.0, 1.0, 4.0, 2.0))).isEqualTo(new MedianAndRange(3, 1, 9));
    }

    private static RunResult floor(double podsPerSecond) {
        var verbs = new VerbTimer.Medians(0.2501, OptionalDouble.of(0.128));
        return new RunResult(BenchmarkCase.NVIDIA, ExtenderKind.FLOOR, verbs, podsPerSecond, 0, OptionalDouble.empty());
    }

    private static RunResult peer(double podsPerSecond, double memory) {
        var verbs = new VerbTimer.Medians(168.4, OptionalDouble.empty());
        return new RunResult(
                BenchmarkCase.NVIDIA, ExtenderKind.PEER, verbs, podsPerSecond, 2, OptionalDouble.of(memory));
    }
}
