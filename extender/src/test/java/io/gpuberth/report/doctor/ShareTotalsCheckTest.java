package io.gpuberth.report.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.input.Json;
import io.gpuberth.scheduler.upkeep.NodeMarks;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

class ShareTotalsCheckTest {
    private static final List<String> SHARES =
            List.of(Keys.NVIDIA_MEMORY, Keys.NVIDIA_CORES, "nvidia.com/gpumem-percentage", "nvidia.com/priority");
    private static final String WELL = "ok no node lacks";

    @TempDir
    Path folder;

    static Stream<Arguments> rows() {
        return Stream.of(
                arguments(marked("n"), "", List.of(WELL)),
                arguments(hami("n"), "", List.of("warning a share may wait 5 minutes")),
                arguments(
                        marked("n").resource(Keys.NVIDIA_CORES, 0),
                        "",
                        List.of("problem the total of a share resource is 0")),
                arguments(marked("busy"), "", List.of("warning an autoscaler may remove")),
                arguments(marked("busy"), "block-scale-down: false", List.of(WELL)),
                arguments(
                        marked("n"),
                        "advertise-shares: false",
                        List.of("warning marks that the settings no longer ask for")),
                arguments(marked("n"), "node-selector: pool=trial", List.of("warning Berth's marks remain outside")),
                arguments(
                        hami("n").annotate(NodeMarks.KEY, "{"),
                        "",
                        List.of("warning gpuberth.io/marks cannot be read")),
                arguments(
                        marked("n").resource(Keys.NVIDIA_MEMORY, 8000),
                        "",
                        List.of(WELL, "ok another program advertises")));
    }

    @ParameterizedTest(name = "{2} {1}")
    @MethodSource("rows")
    void besideANodeThatIsInOrder(NodeFixture node, String settings, List<String> starts) throws IOException {
        ObjectNode pod =
                PodFixture.pod("p", Keys.NVIDIA, 1).spec("nodeName", "busy").build();

        assertThat(findings(settings, node.build(), marked("fine").build(), pod))
                .zipSatisfy(starts, (finding, start) -> assertThat(finding).startsWith(start));
    }

    @Test
    void aClusterFileThatBerthNeverServedIsNotBlamed() throws IOException {
        assertThat(findings("", hami("n").build())).singleElement().asString().startsWith("skipped");
    }

    private List<String> findings(String settings, ObjectNode... objects) throws IOException {
        ObjectNode list = Json.object().put("kind", "List");
        list.putArray("items").addAll(List.of(objects));
        Path cluster = Files.writeString(folder.resolve("cluster.json"), list.toString());
        Path config = Files.writeString(folder.resolve("berth.yaml"), "{" + settings + "}");
        return DoctorTest.findings(
                CommandRun.berth("doctor", "--cluster-file=" + cluster, "--config=" + config, "-o", "json"),
                "share-totals");
    }

    private static NodeFixture hami(String name) {
        return NodeFixture.nvidia(name, 1, 8000);
    }

    private static NodeFixture marked(String name) {
        NodeFixture node = hami(name);
        SHARES.forEach(resource -> node.resource(resource, "1T"));
        ObjectNode record = Json.object().put("version", 1).put("nodeSelector", "");
        SHARES.forEach(record.putArray("resources")::add);
        record.putArray("annotations");
        return node.annotate(NodeMarks.KEY, record.toString());
    }
}
