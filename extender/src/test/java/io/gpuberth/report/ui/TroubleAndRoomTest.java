package io.gpuberth.report.ui;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.model.Plugin;
import io.gpuberth.report.GaugeHook;
import io.gpuberth.report.Gauges;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What the API says of nodes that are in trouble, or on which room is being made. */
class TroubleAndRoomTest {
    private static ServedPage page;

    @BeforeAll
    static void serve() {
        page = new ServedPage();
        ClusterFile.read(
                        Path.of("src/test/resources/troubled-nodes.yaml"),
                        page.cache.vendors().facts())
                .forEach(page.cluster::put);
        page.sync();
    }

    @AfterAll
    static void stop() {
        page.close();
    }

    @Test
    void theMetricOfFailedRepartitionsCountsThoseMadeByHandToo() throws IOException {
        Gauges gauges = new Gauges();
        page.cache.vendors().hooks(GaugeHook.class).forEach(hook -> hook.addGauges(page.cache, gauges));
        StringWriter text = new StringWriter();
        gauges.writeTo(text);

        assertThat(text.toString()).contains("berth_amd_nodes{state=\"failed\"} 2");
    }

    @Test
    void listsTheNodesInTroubleAndWhatIsWrongWithEach() {
        JsonNode nodes = json("/nodes?trouble=true");

        assertThat(nodes.path("items")
                        .valueStream()
                        .flatMap(node -> node.path("troubles")
                                .valueStream()
                                .map(trouble -> String.join(
                                        " | ",
                                        node.path("name").asString(),
                                        trouble.path("code").asString(),
                                        trouble.path("message").asString()))))
                .containsExactly(
                        "amd-failed | partitioning | the node's last change of partition profile failed; see berth partition list",
                        "amd-failed-tainted | partitioning | the node's last change of partition profile failed; see berth partition list",
                        "amd-shrunk | overcommitted | pods hold 12 amd.com/gpu, and the node has 8",
                        "amd-unhealthy | out-of-service | 8 of the 64 devices of amd.com/gpu are unhealthy",
                        "down | not-ready | the node is not Ready",
                        "one-bad-card | out-of-service | device GPU-bad of nvidia.com/gpu is unhealthy",
                        "overfilled | overfilled | device GPU-small of nvidia.com/gpu is overfilled: pods hold more than there is",
                        "plugin-gone | overcommitted | pods hold 1 amd.com/gpu, and the node has 0",
                        "t4-1 | out-of-service | device 3 of aliyun.com/gpu-mem is unhealthy",
                        "too-small | overfilled | device GPU-s of nvidia.com/gpu is overfilled: pods hold more than there is");
        assertThat(json("/overview").path("nodesInTrouble")).isEqualTo(nodes.path("total"));
        assertThat(json("/map").findValues("attention").stream().filter(JsonNode::asBoolean))
                .hasSize(nodes.path("total").asInt());
        assertThat(json("/map?trouble=true&vendor=amd").findValuesAsString("name"))
                .contains("amd-failed");
        assertThat(json("/nodes/amd-repartitioning").at("/partition/state").asString())
                .isEqualTo("repartitioning");
    }

    @Test
    void aNodeThatIsNotReadyOffersNothing() {
        JsonNode pool = json("/nodes/down").at("/pools/0");

        assertThat(pool.path("closed").asString()).isEqualTo("the node is not Ready");
        assertThat(pool.path("largest"))
                .hasToString("{\"wholeDevices\":0,\"memoryBytes\":0,\"cores\":0,\"text\":\"\"}");
    }

    @Test
    void showsWhoLeavesAndForWhomRoomIsKept() {
        assertThat(json("/nodes/preempting").findValuesAsString("message"))
                .containsExactly(
                        "room is being made on device GPU-p for pod serving/urgent",
                        "pod research/low is to leave for a pod of higher priority");
        assertThat(json("/nodes/move-from").findValuesAsString("message"))
                .containsExactly("pod vision/mover is to move to move-to, to gather free room");
        assertThat(json("/nodes/move-to").findValuesAsString("message"))
                .containsExactly("room is kept on device GPU-to for the replacement of pod vision/mover");
        assertThat(json("/nodes/move-to").at("/pools/0/largest/memoryBytes").asLong())
                .isEqualTo(12 * Plugin.GIB);
    }

    @Test
    void theDescriptionCoversAllOfIt() {
        JsonNode api = json("/openapi.json");

        UiApiTest.assertConforms(json("/nodes"), api.at("/components/schemas/NodeList"), api);
    }

    private static JsonNode json(String path) {
        try (InputStream in = URI.create(page.url() + UiApi.ROOT + path).toURL().openStream()) {
            return Json.parse(new String(in.readAllBytes(), UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
