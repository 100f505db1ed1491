package io.gpuberth.cli;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

/** {@code berth drain} and {@code berth defrag --apply} on a file. Node a has "web" on card 0 and "bare" on card 1; b has one free card. */
class MoveCommandsTest {
    private Path file;

    @BeforeEach
    void writeCluster(@TempDir Path folder) throws IOException {
        ObjectNode web = running("web", 0);
        web.withArray("/metadata/ownerReferences")
                .addObject()
                .put("apiVersion", "apps/v1")
                .put("kind", "ReplicaSet")
                .put("name", "web")
                .put("uid", "set")
                .put("controller", true);
        ObjectNode cluster = Json.object().put("kind", "List");
        cluster.putArray("items")
                .add(NodeFixture.gpushare("a", 2, 16).build())
                .add(NodeFixture.gpushare("b", 1, 16).build())
                .add(NodeFixture.plain("cpus").build())
                .add(NodeFixture.plain("amd").resource("amd.com/gpu", 8).build())
                .add(web)
                .add(running("bare", 1));
        file = Files.writeString(folder.resolve("cluster.json"), cluster.toString());
    }

    @Test
    void aDrainShowsItsMovesAndChangesNothing() throws IOException {
        String before = Files.readString(file);
        CommandRun run = berth("drain a 0 --yes -o json");

        assertThat(run.exitCode()).as(run.err()).isZero();
        assertThat(Json.parse(run.out()).path("items"))
                .extracting(move -> move.path("name").asString() + " "
                        + move.path("from").asString() + " " + move.path("to").asString() + " " + move.path("devices"))
                .containsExactly("web a b [\"0\"]");
        assertThat(file).hasContent(before);
    }

    @Test
    void aPodThatCannotMoveIsNamedWithItsReason() {
        CommandRun run = berth("drain a 0 1");

        assertThat(run.exitCode()).isEqualTo(ReportFlags.EXIT_NO);
        assertThat(run.out()).contains("takes 1 move", "default/bare: no controller would replace it");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        drain a                         | 2 | DEVICE
        drain nowhere 0                 | 1 | nowhere
        drain a 7                       | 2 | has no device "7"; it has 0
        drain cpus 0                    | 2 | has no devices
        drain amd 0                     | 2 | use kubectl drain
        drain a 0 -n Not_A_Name         | 2 | is not a namespace
        drain --undo --force a 0        | 2 | --undo goes with neither
        drain --undo a 0                | 2 | a cluster file cannot be changed
        defrag --apply --yes            | 2 | a cluster file cannot be changed
        defrag --apply --max-moves -1   | 2 | is not 0 or more
        defrag --for web                | 2 | is not waiting
        defrag --for nobody             | 1 | is not among the live pods
        defrag --for a/b/c              | 2 | is not a pod
        """)
    void badInputIsRefusedWithItsCause(String command, int exitCode, String cause) {
        CommandRun run = berth(command);

        assertThat(run.err()).contains(cause);
        assertThat(run.exitCode()).isEqualTo(exitCode);
        assertThat(run.out()).isEmpty();
    }

    private CommandRun berth(String command) {
        return CommandRun.berth(Stream.concat(Stream.of(command.split(" ")), Stream.of("--cluster-file=" + file))
                .toArray(String[]::new));
    }

    private static ObjectNode running(String name, int card) {
        ObjectNode pod = placedByGpushare(name, "a", card, 10)
                .annotate(Keys.SHARE_ASSIGNED, "true")
                .build();
        pod.withObjectProperty("metadata").put("namespace", "default").put("uid", name);
        pod.putObject("status").put("phase", "Running");
        return pod;
    }
}
