package io.gpuberth.cli;

import static io.gpuberth.cli.CommandRun.MIXED_CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class InspectCommandTest {
    private static final String TEAMS = "--cluster-file=src/test/resources/teams.yaml";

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

    @Test
    void opensWithTotalsByVendorWhichJsonHasBesideItsItems() {
        assertThat(CommandRun.berth("inspect", TEAMS).out()).startsWith("""
                        VENDOR  NODES  DEVICES  IN USE  OUT OF SERVICE  ALLOCATED  MEMORY
                        nvidia  1      2        2       0               25%        12/48 GiB

                        a10
                        """);
        JsonNode json = Json.parse(CommandRun.berth("inspect", MIXED_CLUSTER, "t4-1", "node/t4-1", "-o", "json")
                .out());
        assertThat(json.propertyNames()).containsExactly("apiVersion", "total", "items", "vendors");
        assertThat(json.path("vendors")).containsExactly(Json.parse("""
                        {"name": "gpushare", "nodes": 1, "devices": 4, "devicesInUse": 3, "devicesOutOfService": 1,
                         "fill": 0.531, "memoryBytes": 68719476736, "memoryAllocatedBytes": 36507222016}"""));
    }

    @Test
    void sumsByNamespace() {
        assertThat(CommandRun.berth("inspect", TEAMS, "--by-namespace")).isEqualTo(new CommandRun(0, """
                        NAMESPACE  PODS  PENDING  DEVICES  MEMORY  CORES  KIND
                        idle       0     0        0
                        lost       1     0        0.13     3 GiB   -      nvidia.com/gpu (A10, hami-core)
                        vision     1     1        0.5      12 GiB  40     nvidia.com/gpu (A10, hami-core)

                        QUOTA        RESOURCE           USED   LIMIT  LEFT
                        idle/gpus    amd.com/gpu        0      8      8
                        vision/gpus  nvidia.com/gpumem  12288  10240  0
                        vision/gpus  nvidia.com/gpu     3      4      1
                        """, ""));
        assertThat(CommandRun.berth("inspect", TEAMS, "--by-namespace", "-n", "web"))
                .isEqualTo(new CommandRun(0, "", "The namespace web has no device pods and no quota on devices.\n"));
        assertThat(CommandRun.berth("inspect", TEAMS, "--by-namespace", "a10").err())
                .contains("takes no NODE");
    }

    @Test
    void aPodOnACardThatIsNoLongerListedStillCountsForItsTeam(@TempDir Path folder) throws IOException {
        String teams = Files.readString(Path.of("src/test/resources/teams.yaml"));
        Path file =
                Files.writeString(folder.resolve("teams.yaml"), teams.replace("\"id\":\"GPU-b\"", "\"id\":\"GPU-c\""));

        JsonNode vision = Json.parse(
                CommandRun.berth("inspect", "--cluster-file=" + file, "--by-namespace", "-n=vision", "-o=json")
                        .out());

        assertThat(vision.findValue("memoryBytes").asLong()).isEqualTo(12L << 30);
    }

    @Test
    void theNamespacesAddUpToEachVendorsTotal() {
        List<JsonNode> held = Json.parse(CommandRun.berth("inspect", MIXED_CLUSTER, "--by-namespace", "-o", "json")
                        .out())
                .findParents("vendor");
        JsonNode vendors = Json.parse(
                        CommandRun.berth("inspect", MIXED_CLUSTER, "-o", "json").out())
                .path("vendors");

        assertThat(vendors)
                .hasSize(6)
                .allSatisfy(vendor -> assertThat(held.stream()
                                .filter(each -> each.path("vendor").equals(vendor.path("name")))
                                .mapToLong(each -> each.path("memoryBytes").asLong())
                                .sum())
                        .isEqualTo(vendor.path("memoryAllocatedBytes").asLong()));
    }
}
