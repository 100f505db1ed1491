package io.gpuberth.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Keeps the benchmark runnable. It judges no figure. */
class BenchmarkIT {
    @Test
    void berthIsMeasuredAndAPeerThatChoosesNoDeviceIsNot() throws IOException {
        try (var cluster = new BenchmarkCluster(NodeKind.NVIDIA, 3);
                var careless = new FloorExtender(cluster.plane.api())) {
            cluster.populate();
            var options = BenchmarkOptions.parse(
                    "--cases=quota", "--nodes=3", "--pods=8", "--warm-up=0", "--peer=" + careless.url());

            RunResult berth = new BenchmarkRun(cluster, BenchmarkCase.QUOTA, ExtenderKind.BERTH, options).measure();

            assertThat(berth.podsPerSecond()).isFinite().isPositive();
            assertThatThrownBy(new BenchmarkRun(cluster, BenchmarkCase.QUOTA, ExtenderKind.PEER, options)::measure)
                    .hasMessageContaining("got no device");
        }
    }
}
