package io.gpuberth.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

/** The jar, with a heap of 512 MiB, at and past each limit of docs/limits.md. */
class LimitsIT {
    private static final int NODES = 5_000;
    private static final String POD =
            PodFixture.pod("p", Keys.GPU_MEM, 4).build().toString();
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static BerthProcess berth;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        Path cluster = Files.writeString(
                folder.resolve("cluster.json"),
                joined(NODES, i -> node(i).build().toString(), "[", "]"));
        berth = BerthProcess.launch(folder.resolve("unused"), "--cluster-file", cluster.toString())
                .awaitReady();
    }

    @AfterAll
    static void stop() {
        berth.close();
    }

    @AfterEach
    void itStillServes() {
        assertThat(berth.fits(Json.parse(POD), "node-0")).isTrue();
        assertThat(berth.process().log()).doesNotContain("OutOfMemoryError");
    }

    @Test
    void servesFiveThousandWholeNodesToSeveralCallersAtOnce() {
        String nodes = joined(NODES, LimitsIT::wholeNode, "\"items\":[", "]");
        byte[] body = ("{\"Pod\":" + POD + ",\"Nodes\":{" + nodes + "}}").getBytes(UTF_8);
        assertThat(body.length / NODES).isGreaterThan(20_000);

        List<CompletableFuture<Boolean>> echoes = Stream.generate(() -> post("/filter", sized(body))
                        .thenApply(reply -> reply.body().contains(nodes)))
                .limit(2)
                .toList();

        assertThat(berth.fits(Json.parse(POD), "node-0")).isTrue();
        assertThat(echoes.stream().map(CompletableFuture::join)).containsOnly(true);
    }

    static Stream<Arguments> pastALimit() {
        return Stream.of(
                row("depth", () -> withPod("[".repeat(100_000)), "exceeds the maximum allowed (100)"),
                row(
                        "node names",
                        () -> joined(Limits.NODES_PER_REQUEST + 1, i -> "\"n\"", "{\"Pod\":{},\"NodeNames\":[", "]}"),
                        "over the limit of 50000 nodes"),
                row(
                        "node objects",
                        () -> withNodes(joined(Limits.NODES_PER_REQUEST + 1, i -> "{}", "", "")),
                        "over the limit of 50000"),
                row(
                        "an object's size",
                        () -> withPod('"' + "x".repeat(Limits.OBJECT_BYTES) + '"'),
                        "over the limit of 4 MiB"),
                row(
                        "an object's tokens",
                        () -> withPod(joined(Limits.OBJECT_TOKENS, i -> "{}", "[", "]")),
                        "exceeds the maximum allowed (" + Limits.OBJECT_TOKENS + ")"),
                row(
                        "a key's length",
                        () -> withPod("{\"" + "k".repeat(Limits.KEY_CHARS + 1) + "\":1}"),
                        "exceeds the maximum allowed (" + Limits.KEY_CHARS + ")"),
                row(
                        "devices",
                        () -> withNodes(NodeFixture.gpushare("n", Limits.DEVICES_PER_NODE + 1, 16)
                                .build()
                                .toString()),
                        "limit of 1024"),
                row(
                        "an annotation's size",
                        () -> withNodes(node(0).annotate(Keys.BIREN_REGISTER, "x".repeat(Limits.ANNOTATION_CHARS + 1))
                                .build()
                                .toString()),
                        "over the limit of 262144 characters"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void pastALimit(String name, Supplier<String> body, String refusal) {
        assertThat(post("/filter", sized(body.get().getBytes(UTF_8))).join().body())
                .contains(refusal);
    }

    @ParameterizedTest(name = "after sending {0} MiB of it")
    @ValueSource(ints = {0, Limits.BODY_BYTES >> 20})
    void aBodyThatIsTooLargeIsRefused(int sent) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), berth.port())) {
            String head = "POST /filter HTTP/1.1\r\nHost: berth\r\nConnection: close\r\nContent-Length: %d\r\n\r\n{";
            socket.setSoTimeout(60_000);
            socket.getOutputStream().write(head.formatted(Limits.BODY_BYTES + 1).getBytes(UTF_8));
            for (int i = 0; i < sent; i++) {
                socket.getOutputStream().write(new byte[1 << 20]);
            }

            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 413")
                    .contains("over the limit of 192 MiB; set nodeCacheCapable: true");
        }
    }

    @Test
    void aBodyOfUnstatedLengthHasALowerLimit() {
        var body = HttpRequest.BodyPublishers.ofInputStream(
                () -> new ByteArrayInputStream(new byte[Limits.UNSIZED_BODY_BYTES + 1]));

        assertThat(post("/filter", body).join().body()).contains("without Content-Length is over the limit of 16 MiB");
    }

    private static Arguments row(String name, Supplier<String> body, String refusal) {
        return arguments(name, body, refusal);
    }

    private static String withPod(String value) {
        return "{\"Pod\":{\"x\":" + value + "},\"NodeNames\":[]}";
    }

    private static String withNodes(String items) {
        return "{\"Pod\":" + POD + ",\"Nodes\":{\"items\":[" + items + "]}}";
    }

    private static NodeFixture node(int number) {
        return NodeFixture.gpushare("node-" + number, 8, 16);
    }

    /** Most of a real Node is its labels and the kubelet's list of 50 images. */
    private static String wholeNode(int number) {
        NodeFixture fixture = node(number);
        IntStream.range(0, 120).forEach(i -> fixture.label("feature.node.kubernetes.io/cpu-cpuid.FLAG" + i, "true"));
        ObjectNode node = fixture.build();
        for (int i = 0; i < 50; i++) {
            String image =
                    "registry.example.com/machine-learning/platform/a-rather-long-repository/training-image-" + i;
            node.withArray("/status/images")
                    .addObject()
                    .put("sizeBytes", 1L << 30)
                    .putArray("names")
                    .add(image + "@sha256:" + "0123456789abcdef".repeat(4))
                    .add(image + ":v1.2.3");
        }
        return node.toString();
    }

    private static String joined(int count, IntFunction<String> each, String before, String after) {
        return IntStream.range(0, count).mapToObj(each).collect(Collectors.joining(",", before, after));
    }

    private static HttpRequest.BodyPublisher sized(byte[] body) {
        return HttpRequest.BodyPublishers.fromPublisher(
                HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body)), body.length);
    }

    private static CompletableFuture<HttpResponse<String>> post(String path, HttpRequest.BodyPublisher body) {
        return HTTP.sendAsync(
                HttpRequest.newBuilder(URI.create(berth.url() + path))
                        .timeout(Duration.ofMinutes(2))
                        .POST(body)
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }
}
