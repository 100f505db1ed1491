package io.gpuberth.cli;

import static io.gpuberth.cli.CommandRun.MIXED_CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class InspectCommandTest {
    @Test
    void inspectShowsEachDeviceItsPodsAndWhatStillFits() {
        assertThat(CommandRun.berth("inspect", MIXED_CLUSTER, "t4-1", "node/mi300x-1"))
                .isEqualTo(new CommandRun(0, """
                t4-1
                  aliyun.com/gpu-mem  (share)
                    0  [############....]  12/16 GiB      healthy    serving/asr (6 GiB), vision/ocr (6 GiB)
                    1  [##########......]  10/16 GiB      healthy    research/mnist (10 GiB)
                    2  [############....]  12/16 GiB      healthy    vision/track (12 GiB)
                    3  [................]  0/16 GiB       unhealthy
                    largest request that fits: aliyun.com/gpu-mem: 6

                mi300x-1
                  partitions: ready, profile cpx
                  amd.com/gpu  (MI300X, cpx_nps4)
                    [##########......]  38/64 devices of 24 GiB  serving/llm, vision/batch
                    largest request that fits: amd.com/gpu: 26
                """, ""));
    }

    @Test
    void aNamespaceNarrowsNodesAndNamesButNotAmounts() {
        assertThat(CommandRun.berth("inspect", MIXED_CLUSTER, "-n", "research").out())
                .contains("20/24 GiB", "research/notebook")
                .doesNotContain("serving/", "va-1");
    }

    @Test
    void saysWhatANodeCannotOffer() {
        assertThat(CommandRun.berth(
                                "inspect",
                                "--cluster-file=src/test/resources/troubled-nodes.yaml",
                                "down",
                                "amd-shrunk")
                        .out())
                .contains(
                        "down  not Ready",
                        "closed: the node is not Ready",
                        "trouble: pods hold 12 amd.com/gpu, and the node has 8")
                .doesNotContain("fits: nvidia.com/gpu");
    }
}
