package io.gpuberth.cli;

import static io.gpuberth.cli.CommandRun.MIXED_CLUSTER;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ExplainCommandTest {
    @TempDir
    Path folder;

    @Test
    void explainGivesTheAnswerTheRemediesAndTheEvidence() {
        assertThat(CommandRun.berth("explain", MIXED_CLUSTER, "-n", "research", "pod/finetune"))
                .isEqualTo(new CommandRun(3, """
                research/finetune: No node fits. The nearest miss is a10-1: not enough free memory on one nvidia.com/gpu card.

                Asks
                  main: nvidia.com/gpu: 1, nvidia.com/gpumem: 18000

                What would make it fit
                  - Ask for at most nvidia.com/gpumem: 14336, and it fits on a10-1 now.
                  - It fits on a10-1 once serving/chat ends.

                Preemption
                  It will not come: no pod of lower priority runs on a node that it could use.

                Nodes: 0 of 7 fit
                  1  not enough free memory on one nvidia.com/gpu card; ask for less, or wait for a pod to end
                  6  the node has no nvidia.com/gpu devices

                a10-1 (nearest miss): not enough free memory on one nvidia.com/gpu card; ask for less, or wait for a pod to end
                  DEVICE        ASKED      FREE
                  GPU-a, GPU-d  18000 MiB  4096 MiB   short by 13904 MiB
                  GPU-b         18000 MiB  14336 MiB  short by 3664 MiB
                  GPU-c         18000 MiB  8192 MiB   short by 9808 MiB
                """, ""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            research/too-wide    | 3 | Ask for at most aliyun.com/gpu-mem: 6,
            vision/over-quota    | 3 | limits.nvidia.com/gpumem by 2048
            vision/over-quota    | 3 | Ask for at most nvidia.com/gpumem: 4096,
            serving/whole-gpu    | 3 | It fits on mi300x-1 under the profile "spx"
            research/untolerated | 3 | Add a toleration for the taint team, and it fits
            research/train       | 0 | on the node biren-1, with birentech.com/gpu devices card_0, card_1.
            -A                   | 0 | vision     over-quota   No node fits.
            --nearest=1          | 0 | No device pod is waiting for a node in the namespace default
            finetune             | 1 | so try -n research
            ../x                 | 2 | is not a pod's name
            --node=a10-2         | 1 | did you mean a10-1?
            -f=pom.xml           | 2 | pom.xml:
            """)
    void explainsPodsOfTheCluster(String argument, int exitCode, String said) {
        CommandRun run = CommandRun.berth("explain", MIXED_CLUSTER, argument);

        assertThat(run.out() + run.err()).contains(said);
        assertThat(run.exitCode()).isEqualTo(exitCode);
    }

    static Stream<Arguments> manifests() {
        return Stream.of(
                arguments(pod("p", "birentech.com/gpu", 3), "Ask for at most birentech.com/gpu: 2,"),
                arguments(pod("p", "birentech.com/gpu", 3), "once research/train ends"),
                arguments(pod("p", "nvidia.com/gpu", 1), "nvidia.com/gpumem: 14336, nvidia.com/gpucores: 50,"),
                arguments(
                        pod("p", "vastaitech.com/va", 1).annotate("vastaitech.com/use-gpuuuid", "va-0"),
                        "Drop the annotation vastaitech.com/use-gpuuuid (its list of device ids)"),
                arguments(pod("p", "vastaitech.com/va", 1).limit("cpu", 33), "Request at most cpu: "),
                arguments(pod("p", "vastaitech.com/va", 1).limit("memory", "1Ti"), "not enough memory is left"),
                arguments(pod("p", "vastaitech.com/va", 1).onlyOn("plain"), "Drop the nodeSelector"),
                arguments(pod("p", "vastaitech.com/va", 1).spec("nodeName", "va-1"), "bypasses every scheduler"),
                arguments(
                        pod("p", "vastaitech.com/va", 1).spec("schedulingGates", List.of(Map.of("name", "q"))),
                        "scheduling gate q"),
                arguments(pod("p", "aliyun.com/gpumem", 1), "Did you mean aliyun.com/gpu-mem?"),
                arguments(pod("p", "nvidia.com/gpumem", 100), "add nvidia.com/gpu: 1"),
                arguments(pod("p", "birentech.com/1-4-gpu", 1), "No node has devices of birentech.com/1-4-gpu"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource
    void manifests(PodFixture pod, String said) throws IOException {
        JsonNode explanation = explain(pod);

        assertThat(explanation.toString()).contains(said);
        assertThat(explanation.path("verdict").asString()).isEqualTo("blocked");
    }

    @Test
    void aWorkloadIsExplainedOnceInTheGivenNamespaceAndItsTextStaysText() throws IOException {
        ObjectNode deployment = Json.object().put("kind", "Deployment");
        deployment.putObject("metadata").put("name", "web");
        deployment
                .putObject("spec")
                .put("replicas", 5)
                .set(
                        "template",
                        pod("t", "nvidia.com/gpu", 1)
                                .limit("nvidia.com/gpumem", 100)
                                .annotate("nvidia.com/nouse-gputype", "\u001b[2J@|red x|@")
                                .build());
        Path file = Files.writeString(folder.resolve("web.json"), deployment.toString());

        CommandRun run = CommandRun.berth("explain", MIXED_CLUSTER, "-n", "vision", "-f", file.toString());

        assertThat(run.out())
                .startsWith("vision/web: All 5 replicas fit on a10-1.")
                .containsOnlyOnce("Asks")
                .contains("@|red x|@")
                .doesNotContain("\u001b");
        assertThat(run.exitCode()).isZero();
    }

    @Test
    void theLargestRequestOfEveryVendorFitsWhenItIsAskedFor() throws IOException {
        JsonNode nodes = Json.parse(
                        CommandRun.berth("inspect", MIXED_CLUSTER, "-o", "json").out())
                .path("items");

        assertThat(nodes.findValuesAsString("vendor"))
                .containsExactly("nvidia", "biren", "hygon", "amd", "gpushare", "vastai");
        for (JsonNode largest : nodes.findValues("largest")) {
            PodFixture pod = pod("new").spec("tolerations", List.of(Map.of("operator", "Exists")));
            YamlFile.parse("{" + largest.path("text").asString() + "}")
                    .get(0)
                    .properties()
                    .forEach(limit -> pod.limit(limit.getKey(), limit.getValue()));
            assertThat(explain(pod).path("verdict").asString())
                    .as(largest.toString())
                    .isEqualTo("fits");
        }
    }

    @Test
    void theSummaryLeavesOutAVendorsAdviceAndTheTallyKeepsIt() throws IOException {
        NodeFixture node = NodeFixture.biren("n", 2).annotate(Keys.BIREN_REGISTER, "[{");
        Path file = Files.writeString(
                folder.resolve("cluster.json"),
                Json.object()
                        .put("kind", "List")
                        .set(
                                "items",
                                Json.MAPPER.valueToTree(List.of(
                                        node.build(), pod("p", Keys.BIREN, 1).build())))
                        .toString());

        JsonNode explanation = Json.parse(CommandRun.berth("explain", "--cluster-file=" + file, "-A", "-o", "json")
                        .out())
                .at("/items/0");

        String cause = "the node's annotation " + Keys.BIREN_REGISTER + " cannot be read";
        assertThat(explanation.path("summary").asString()).endsWith(cause + ".");
        assertThat(explanation.at("/tally/0/message").asString()).isEqualTo(cause + "; see the node's Events");
    }

    private JsonNode explain(PodFixture pod) throws IOException {
        Path file = Files.writeString(folder.resolve("pod.json"), pod.build().toString());
        return Json.parse(CommandRun.berth("explain", MIXED_CLUSTER, "-f", file.toString(), "-o", "json")
                        .out())
                .at("/items/0");
    }
}
