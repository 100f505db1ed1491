package io.gpuberth.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.settings.Address;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ServerTest {
    private static final JsonNode POD = PodFixture.pod("p", Keys.GPU_MEM, 4).build();
    private static final Map<String, Object> BY_NAME = Map.of("Pod", POD, "NodeNames", List.of("shared", "plain"));
    private static Served served;
    private static String statusUrl;

    @BeforeAll
    static void start() {
        String address = "127.0.0.1:" + ChildProcess.freePort();
        served = new Served(Map.of("status-listen", address));
        statusUrl = "http://" + address;
    }

    @AfterAll
    static void stop() {
        served.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/filter", "/filter/", "/filter?a=b", "/gpushare-scheduler/filter"})
    void filtersByName(String path) {
        JsonNode reply = ok(served.post(path, BY_NAME));

        assertThat(reply.path("NodeNames")).hasToString("[\"shared\"]");
        assertThat(reply.path("FailedAndUnresolvableNodes").propertyNames()).containsExactly("plain");
        assertThat(reply.hasNonNull("Nodes")).isFalse();
    }

    @Test
    void echoesTheNodesThatPassByteForByte() {
        String passing = "{ \"später\": [1.50, 1e400, \"\\u00e9 🙂\"],\n"
                + NodeFixture.gpushare("shared", 2, 16).build().toString().substring(1);
        String body = "{\"Pod\":%s,\"NodeNames\":null,\"Nodes\":{\"metadata\":{},\"items\":[%s, %s]}}"
                .formatted(POD, NodeFixture.plain("plain").build(), passing);

        HttpResponse<String> reply = served.post("/filter", body);

        assertThat(reply.body()).contains("\"items\":[" + passing + "]");
        assertThat(ok(reply).path("FailedAndUnresolvableNodes").propertyNames()).containsExactly("plain");
    }

    @Test
    void aMalformedNodeHarmsNoOther() {
        List<JsonNode> nodes = List.of(
                NodeFixture.gpushare("bad", 2, 16).resource("memory", "lots").build(),
                NodeFixture.gpushare("good", 2, 16).build());

        JsonNode reply = ok(served.post("/filter", Map.of("Pod", POD, "Nodes", Map.of("items", nodes))));

        assertThat(reply.at("/Nodes/items")).containsExactly(nodes.get(1));
        assertThat(reply.at("/FailedAndUnresolvableNodes/bad").asString())
                .contains("memory: \"lots\" is not a quantity");
    }

    @Test
    void aRefusalCanQuoteHalfACharacter() {
        String pod = PodFixture.pod("p", Keys.GPU_MEM, 4)
                .annotate("hami.io/node-scheduler-policy", "HALF")
                .build()
                .toString()
                .replace("HALF", "a\\ud800");

        JsonNode reply = ok(served.post("/filter", "{\"Pod\":" + pod + ",\"NodeNames\":[\"shared\"]}"));

        assertThat(reply.at("/FailedAndUnresolvableNodes/shared").asString()).contains("\"a \" is not one of");
    }

    @Test
    void bothFormsScoreAlike() {
        JsonNode byObject = ok(served.post(
                "/prioritize", Map.of("Pod", POD, "Nodes", Map.of("items", served.cluster.list(WatchSource.NODES)))));

        assertThat(byObject).isEqualTo(ok(served.post("/prioritize", BY_NAME)));
        assertThat(byObject.at("/0/Host").asString()).isEqualTo("shared");
    }

    @Test
    void readsABodyOfUnstatedLength() {
        byte[] body = Json.MAPPER.writeValueAsBytes(BY_NAME);

        JsonNode reply = ok(served.send(served.request("/filter")
                .POST(HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body)))));

        assertThat(reply.path("NodeNames")).hasToString("[\"shared\"]");
    }

    @Test
    void readsALargeBodyThatComesInManyPieces() {
        byte[] body = (Json.MAPPER.writeValueAsString(BY_NAME) + " ".repeat(4 << 20)).getBytes(UTF_8);

        for (int i = 0; i < 10; i++) {
            JsonNode reply = ok(served.send(served.request("/filter")
                    .timeout(Duration.ofMinutes(1))
                    .POST(HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body)))));

            assertThat(reply.path("NodeNames")).hasToString("[\"shared\"]");
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            an empty body         | filter     | ''                               | 400 | must be a JSON object
            a list                | prioritize | []                               | 400 | must be a JSON object
            no JSON               | filter     | pod=a                            | 400 | malformed JSON
            a body cut short      | filter     | {"Pod":{"spec":                  | 400 | malformed JSON
            no pod                | filter     | {"NodeNames":[]}                 | 400 | has no Pod
            a name for a pod      | filter     | {"Pod":"p"}                      | 400 | Pod must be an object
            no nodes              | filter     | {"Pod":{}}                       | 200 | neither NodeNames nor Nodes
            a number for a name   | filter     | {"Pod":{},"NodeNames":[1]}       | 400 | NodeNames[0] must be a string
            a list for a name     | filter     | {"Pod":{},"NodeNames":[["a"]]}   | 400 | must be
            names without a comma | filter     | {"Pod":{},"NodeNames":["a" "b"]} | 400 | malformed JSON
            nodes without items   | filter     | {"Pod":{},"Nodes":[]}            | 400 | Nodes must be an object
            a bad quantity        | filter     | {"Pod":{"metadata":{"name":"p"},"spec":{"overhead":{"cpu":"x"}}},"NodeNames":[]} | 200 | pod p: cpu: "x" is not a quantity
            no victims            | preempt    | {"Pod":{}}                       | 400 | NodeNameToMetaVictims
            an empty bind         | bind       | {}                               | 400 | PodNamespace: "" is not a Kubernetes name
            a path for a name     | bind       | {"PodNamespace":"a","PodName":"../b"} | 400 | PodName: "../b" is not
            a bind without a UID  | bind       | {"PodNamespace":"a","PodName":"b","Node":"c"} | 400 | PodUID
            """)
    void refuses(String name, String verb, String body, int status, String cause) {
        HttpResponse<String> reply = served.post("/" + verb, body);

        assertThat(reply.statusCode()).isEqualTo(status);
        assertThat(Json.parse(reply.body()).path("Error").asString()).contains(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/filter", "/prioritize", "/preempt", "/bind", "/gpushare-scheduler/bind"})
    void verbsAnswerNeitherBrowsersNorTheStatusPort(String verb) {
        HttpRequest.Builder fromPage =
                served.request(verb).header("Origin", "https://example.com").POST(HttpRequest.BodyPublishers.noBody());

        assertThat(served.send(fromPage).statusCode()).isEqualTo(403);
        assertThat(served.post(statusUrl + verb, "").statusCode()).isEqualTo(404);
        assertThat(served.get(verb).statusCode()).isEqualTo(405);
    }

    @ParameterizedTest
    @CsvSource({"/healthz,ok", "/readyz,ok", "/metrics,berth_ready 1"})
    void bothPortsServeProbesAndMetrics(String path, String text) {
        assertThat(List.of(served.get(path), served.get(statusUrl + path))).allSatisfy(reply -> {
            assertThat(reply.statusCode()).isEqualTo(200);
            assertThat(reply.body()).contains(text);
        });
    }

    @Test
    void aPodBoundThroughTheGpushareRoutesShowsInInspect() {
        JsonNode pod = served.create(PodFixture.pod("tenant", Keys.GPU_MEM, 3));
        JsonNode expected = Json.parse("""
                {"nodes": [{"name": "shared", "totalGPU": 32, "usedGPU": 3, "devs": [
                  {"id": 0, "totalGPU": 16, "usedGPU": 3, "pods": [{"name": "tenant", "namespace": "default", "usedGPU": 3}]},
                  {"id": 1, "totalGPU": 16, "usedGPU": 0, "pods": []}]}]}""");

        JsonNode reply = ok(served.post(
                "/gpushare-scheduler/bind",
                Map.of(
                        "PodName",
                        "tenant",
                        "PodNamespace",
                        "default",
                        "PodUID",
                        Manifests.uid(pod),
                        "Node",
                        "shared")));

        assertThat(reply.path("Error").asString()).isEmpty();
        await().untilAsserted(() ->
                assertThat(ok(served.get("/gpushare-scheduler/inspect"))).isEqualTo(expected));
        assertThat(ok(served.get("/gpushare-scheduler/inspect/shared"))).isEqualTo(expected);
        assertThat(ok(served.get("/gpushare-scheduler/inspect/gone"))
                        .path("error")
                        .asString())
                .isEqualTo("node \"gone\" not found");
        assertThat(served.get("/version").body()).isEqualTo(Version.number());
    }

    @Test
    void thePageStaysOnLoopbackUnlessAskedOtherwise() {
        assertThatThrownBy(() -> served.server.servePage(new Address("0.0.0.0", 0)))
                .hasMessageContaining("--insecure-plain-http");
    }

    @Test
    void aPortInUseIsNamed() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String address = "127.0.0.1:" + taken.getLocalPort();

            assertThatThrownBy(() -> new Served(Map.of("status-listen", address)))
                    .isInstanceOf(BadInput.class)
                    .hasMessageStartingWith("cannot listen on " + address);
        }
    }

    private static JsonNode ok(HttpResponse<String> reply) {
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return Json.parse(reply.body());
    }
}
