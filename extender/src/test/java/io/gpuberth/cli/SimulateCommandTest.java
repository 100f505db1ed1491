package io.gpuberth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class SimulateCommandTest {
    @TempDir
    Path folder;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @BeforeEach
    void writeTrace() throws IOException {
        write("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\na,8000,1024,1,T4\nb,8000,1024,1,T4\n");
        write("pods.csv", """
                name,cpu_milli,memory_mib,num_gpu,gpu_milli
                half,1000,1,1,500
                other-half,1000,1,1,500
                whole,1000,1,1,1000
                late,1000,1,1,600
                """);
    }

    @Test
    void jsonHasTheMeansOfEachPolicy() {
        JsonNode json =
                json("--nodes @nodes.csv --pods @pods.csv --in-order --policy least-waste,spread --seeds 1-2,9");

        assertThat(json.path("allocatedAt100").asDouble()).isEqualTo(100);
        assertThat(json.path("allocatedAtEnd").asDouble()).isEqualTo(100);
        assertThat(json.path("seeds").toString()).isEqualTo("[1,2,9]");
        assertThat(json.at("/results/1")).isEqualTo(Json.parse("""
                {"policy": "spread", "addedNodes": 0, "gpus": 2, "allocatedAt100": 50.0, "allocatedAtEnd": 50.0,
                 "minAllocatedAtEnd": 50.0, "maxAllocatedAtEnd": 50.0, "gpusAllocated": 1.0, "podsOffered": 4.0,
                 "gpuPodsRefused": 2.0, "cpuPodsRefused": 0.0}"""));
    }

    @Test
    void addedNodesGetTheSamePods() {
        assertThat(run("--nodes @nodes.csv --pods @pods.csv --in-order --add-nodes t4=1 --add-nodes a=1"))
                .isZero();

        assertThat(out.toString()).endsWith("""
                POLICY                AT 100%   AT END      MIN      MAX  GPUS USED  GPU PODS REFUSED  OTHERS REFUSED
                least-waste           100.00%  100.00%  100.00%  100.00%   2.0 of 2               1.0             0.0
                least-waste +2 nodes   50.00%   65.00%   65.00%   65.00%   2.6 of 4               0.0             0.0
                """);
    }

    @Test
    void belowFullLoadThereIsNoFigureAt100() {
        assertThat(json("--nodes @nodes.csv --pods @pods.csv --load 0.6")
                        .path("allocatedAt100")
                        .isNull())
                .isTrue();
    }

    @Test
    void thePlotHasALineForEachPolicy() throws Exception {
        assertThat(run("--nodes @nodes.csv --pods @pods.csv --policy all --plot @plot.svg"))
                .isZero();

        var svg = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(folder.resolve("plot.svg").toFile());
        assertThat(svg.getElementsByTagName("polyline").getLength()).isEqualTo(6);
        assertThat(svg.getDocumentElement().getTextContent())
                .contains("least-waste", "fgd")
                .doesNotContain("NaN");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--cluster-file @cluster.json",
                "--nodes @cluster.json --pods @cluster.json",
                "--nodes @only-nodes.json --pods @cluster.json"
            })
    void aClusterIsEmptiedAndItsLivePodsAreOfferedAgain(String files) throws IOException {
        ObjectNode finished =
                PodFixture.placedByGpushare("finished", "shared", 0, 16).build();
        finished.putObject("status").put("phase", "Succeeded");
        ObjectNode agent =
                PodFixture.pod("agent", "cpu", 90).spec("nodeName", "shared").build();
        agent.withObject("/metadata").putArray("ownerReferences").addObject().put("kind", "DaemonSet");
        ObjectNode[] nodes = {
            NodeFixture.gpushare("shared", 2, 16).resource("cpu", 96).build(),
            NodeFixture.biren("whole", 2).resource("cpu", 1).build(),
            NodeFixture.plain("plain").build()
        };
        write("only-nodes.json", list(Stream.of(nodes)));
        write(
                "cluster.json",
                list(Stream.concat(
                        Stream.of(nodes),
                        Stream.of(
                                PodFixture.placedByGpushare("one", "shared", 0, 8)
                                        .build(),
                                PodFixture.placedByGpushare("two", "shared", 1, 8)
                                        .build(),
                                PodFixture.pod("waiting", Keys.GPU_MEM, 16).build(),
                                PodFixture.pod("biren", Keys.BIREN, 1).build(),
                                PodFixture.pod("crowded-out-by-the-agent", "cpu", 8)
                                        .spec("nodeName", "shared")
                                        .build(),
                                PodFixture.pod("elsewhere", "cpu", 1)
                                        .spec("nodeName", "plain")
                                        .build(),
                                finished,
                                agent))));

        JsonNode json = json(files + " --in-order");

        assertThat(json.path("cpuPods").asString()).isEqualTo("scheduler");
        assertThat(Stream.of("/nodes", "/pods", "/allocatedAtEnd", "/results/0/cpuPodsRefused")
                        .map(at -> json.at(at).asDouble()))
                .containsExactly(2.0, 5.0, 75.0, 1.0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --nodes @nodes.csv                                       | give --nodes and --pods, or --cluster-file
            --nodes @nodes.csv --pods @missing.csv                   | missing.csv: no such file
            --nodes @pods.csv --pods @nodes.csv                      | pods.csv: no column named gpu;
            --nodes @nodes.csv --pods @objects.json                  | both as objects or both as CSV
            --cluster-file @objects.json                             | no node has a device
            --nodes @nodes.csv --pods @cpu.csv                       | cpu.csv: no pod asks for a device
            --nodes @nodes.csv --pods @pods.csv --policy worst       | "worst" is not one of least-waste,
            --nodes @nodes.csv --pods @pods.csv --seeds 9-1          | must count upwards
            --nodes @nodes.csv --pods @pods.csv --seeds x            | a range such as 42-51
            --nodes @nodes.csv --pods @pods.csv --load 130           | 1.3 means 130%
            --nodes @nodes.csv --pods @pods.csv --load NaN           | is not above 0
            --nodes @nodes.csv --pods @pods.csv --load 1 --in-order  | cannot be used with --load
            --nodes @nodes.csv --pods @pods.csv --add-nodes H100=2   | the models are T4
            --nodes @nodes.csv --pods @pods.csv --add-nodes T4       | such as T4=10
            --nodes @nodes.csv --pods @pods.csv --plot @pods.csv     | must end in .svg
            --nodes @nodes.csv --pods @pods.csv --plot @no/plot.svg  | there is no folder
            """)
    void badInputIsNamed(String arguments, String message) throws IOException {
        write("objects.json", list(Stream.of(NodeFixture.plain("plain").build())));
        write("cpu.csv", "cpu_milli,memory_mib,num_gpu,gpu_milli\n1,1,0,0\n");

        assertThat(run(arguments)).isEqualTo(2);
        assertThat(err.toString()).contains(message);
        assertThat(out.toString()).isEmpty();
    }

    @ParameterizedTest(name = "{0} {1}")
    @CsvSource(delimiter = '|', textBlock = """
        tolerations: []                                                      |                  | 4
        tolerations: [{key: team, operator: Exists}]                         |                  | 1
        tolerations: [{operator: Exists}], nodeSelector: {pool: b}           |                  | 3
        tolerations: [{operator: Exists}], nodeSelector: {pool: b}           | --add-nodes a=1  | 3
        nodeSelector: {pool: b}                                              | --add-nodes b=1  | 6
        nodeSelector: {pool: a}                                              | --add-nodes a=1  | 2
        nodeSelector: {kubernetes.io/hostname: a}                            | --add-nodes a=1  | 4
        tolerations: [{operator: Exists}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: NotIn, values: [a]}]}]}}} | | 3
        """)
    void podsGoOnlyWhereTheirRulesAllow(String rules, String flags, int refused) throws IOException {
        ObjectNode tainted = NodeFixture.nvidia("b", 3, 8000).label("pool", "b").build();
        tainted.withArray("/spec/taints").addObject().put("key", "team").put("effect", "NoSchedule");
        ObjectNode down = NodeFixture.nvidia("down", 8, 8000).build();
        down.withObject("/status/conditions/0").put("status", "Unknown");
        write(
                "nodes.json",
                list(Stream.of(
                        NodeFixture.nvidia("a", 2, 8000).label("pool", "a").build(), tainted, down)));
        write("pods.yaml", """
        kind: Deployment
        metadata: {name: six}
        spec:
          replicas: 6
          template: {spec: {%s, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}
        """.formatted(rules));

        JsonNode results = json("--nodes @nodes.json --pods @pods.yaml --in-order --policy all "
                        + (flags == null ? "" : flags))
                .path("results");

        assertThat(results)
                .filteredOn(result -> flags == null || result.path("addedNodes").asInt() > 0)
                .hasSize(6)
                .allSatisfy(result ->
                        assertThat(result.path("gpuPodsRefused").asDouble()).isEqualTo(refused));
        assertThat(err.toString().contains("keeps off every node: 6")).isEqualTo(refused == 6);
    }

    private static String list(Stream<ObjectNode> items) {
        ObjectNode list = Json.object().put("apiVersion", "v1").put("kind", "List");
        items.forEach(list.putArray("items")::add);
        return list.toPrettyString();
    }

    private void write(String name, String text) throws IOException {
        Files.writeString(folder.resolve(name), text);
    }

    private JsonNode json(String arguments) {
        assertThat(run(arguments + " -o json")).as(err.toString()).isZero();
        return Json.parse(out.toString());
    }

    /** {@code @name} stands for that file in the test's folder. */
    private int run(String arguments) {
        return Berth.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(Arrays.stream(("simulate " + arguments).split(" +"))
                        .map(word -> word.startsWith("@")
                                ? folder.resolve(word.substring(1)).toString()
                                : word)
                        .toArray(String[]::new));
    }
}
