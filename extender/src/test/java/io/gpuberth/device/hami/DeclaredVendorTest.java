package io.gpuberth.device.hami;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.input.Json;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.server.Server;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A vendor that exists only in the settings file. */
class DeclaredVendorTest {
    private static final String SETTINGS = """
            vendors:
              - name: acme
                register: acme.example/register
                key: acme
                type: Acme
                count: acme.example/npu
                memory: acme.example/npumem
            """;

    @TempDir
    Path folder;

    @Test
    void isInTheSchedulerConfiguration() throws IOException {
        CommandRun run = CommandRun.berth("scheduler-config", "-o", "json", "--config", file(SETTINGS));

        assertThat(Json.parse(run.out())
                        .at("/extenders/0/managedResources")
                        .valueStream()
                        .map(JsonNode::toString))
                .contains(
                        "{\"name\":\"acme.example/npu\"}",
                        "{\"name\":\"acme.example/npumem\",\"ignoredByScheduler\":true}",
                        "{\"name\":\"nvidia.com/priority\",\"ignoredByScheduler\":true}");
    }

    @Test
    void aFaultStopsTheCommandAndNamesTheField() throws IOException {
        CommandRun run = CommandRun.berth(
                "scheduler-config", "--config", file(SETTINGS.replace("acme.example/npumem", "npumem")));

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains("vendors acme: memory: ");
    }

    @ParameterizedTest(name = "hami-metrics: {0}")
    @ValueSource(booleans = {true, false})
    void isBoundAndShowsInMetrics(boolean hamiMetrics) throws Exception {
        Settings settings = Settings.load(
                Map.of("config", file(SETTINGS + "hami-metrics: " + hamiMetrics), "listen", "127.0.0.1:0"), Map.of());
        MemoryCluster cluster = new MemoryCluster(true);
        cluster.put(NodeFixture.plain("n")
                .resource("acme.example/npu", 4)
                .annotate("acme.example/register", "npu0,4,8,0,A1,0,true:")
                .build());
        ObjectNode pod = PodFixture.pod("p", "acme.example/npu", 1)
                .limit("acme.example/npumem", 2)
                .build();
        pod.withObjectProperty("metadata").put("namespace", "team").put("uid", "u");
        cluster.put(pod);

        try (Server server = new Server(settings, Wiring.vendors(settings), cluster, settings.get(Catalog.LISTEN))) {
            await().until(() -> server.replica().cache().watches().unready().isEmpty());
            String bind = Json.object()
                    .put("PodName", "p")
                    .put("PodNamespace", "team")
                    .put("PodUID", "u")
                    .put("Node", "n")
                    .toString();
            assertThat(server.replica().verbs().bind(bind.getBytes(UTF_8)).get().error())
                    .isEmpty();

            assertThat(Json.text(cluster.list(WatchSource.PODS)
                            .get(0)
                            .at("/metadata/annotations/hami.io~1acme-devices-to-allocate")))
                    .isEqualTo("npu0,Acme,2,0:;");
            await().untilAsserted(() -> assertThat(metrics(server))
                    .contains(
                            "berth_device_memory_allocated_bytes{device=\"npu0\",node=\"n\",resource=\"acme.example/npu\"} 2097152.0",
                            "vendor=\"acme\""));
            assertThat(metrics(server).contains("hami_gpu_shared_count{device_index=\"0\",device_type=\"A1\""))
                    .isEqualTo(hamiMetrics);

            ObjectNode down =
                    (ObjectNode) cluster.list(WatchSource.NODES).get(0).deepCopy();
            down.withObject("/status/conditions/0").put("status", "Unknown");
            assertThat(metrics(server)).contains("status=\"open\"");
            cluster.put(down);
            await().untilAsserted(() -> assertThat(metrics(server))
                    .as("a node that is not Ready offers nothing")
                    .contains("status=\"fenced\"")
                    .doesNotContain("status=\"open\""));
        }
    }

    private static String metrics(Server server) throws Exception {
        return HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(URI.create(server.url() + "/metrics"))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .body();
    }

    private String file(String text) throws IOException {
        return Files.writeString(folder.resolve("settings.yaml"), text).toString();
    }
}
