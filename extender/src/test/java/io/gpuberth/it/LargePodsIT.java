package io.gpuberth.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StubApi;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The jar on 500 pods of 700 kB. Its heap is 128 MiB, so that keeping even half of them whole fails. A stub makes them
 * up as it sends, since a real API server would need gigabytes, and puts them all in one page.
 */
class LargePodsIT {
    private static final int PODS = 500;
    private static final String HEAP = "-Xmx128m";
    private static final String NOTES = "n".repeat(200_000);
    private static final String VALUE = "v".repeat(5_000);

    /** What the next watches on pods do. */
    private final Queue<String> script = new ConcurrentLinkedQueue<>();

    private StubApi stub;
    private Path folder;
    private volatile int version = 1_000;

    @BeforeEach
    void start(@TempDir Path temporary) throws IOException {
        folder = temporary;
        stub = new StubApi();
        stub.handler = this::answer;
    }

    @AfterEach
    void stop() {
        stub.close();
    }

    @Test
    void aReplicaListsWatchesListsAgainAndAudits() throws IOException {
        script.addAll(List.of("change all", "expire"));
        String listen = "127.0.0.1:" + ChildProcess.freePort();
        try (ChildProcess berth = ChildProcess.start(
                command("serve --audit-interval=5s --listen " + listen), folder.resolve("berth.log"))) {
            await().atMost(Duration.ofMinutes(3))
                    .pollInterval(Duration.ofMillis(500))
                    .failFast(() -> assertThat(berth.log()).doesNotContain("OutOfMemoryError"))
                    .until(() -> berth.log().contains("Watching pods again") && audited(listen));
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({"inspect, full", "explain -A, large-499", "doctor, 1 device on 1 node"})
    void aCommandReadsThem(String words, String shown) throws IOException {
        try (ChildProcess berth = ChildProcess.start(command(words), folder.resolve("berth.log"))) {
            await().atMost(Duration.ofMinutes(3)).until(() -> !berth.isAlive());

            assertThat(berth.log()).doesNotContain("OutOfMemoryError").contains(shown);
        }
    }

    private static boolean audited(String listen) throws IOException {
        try (var in = URI.create("http://" + listen + "/metrics").toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .anyMatch(line -> line.matches("berth_audit.*\"pods\".*"));
        }
    }

    private List<String> command(String words) throws IOException {
        List<String> command = BerthProcess.command(words.split(" "));
        command.add(command.indexOf("-jar"), HEAP);
        command.addAll(List.of("--kubeconfig", stub.kubeconfig(folder).toString()));
        return command;
    }

    private void answer(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        boolean pods = path.equals("/api/v1/pods");
        if (StubApi.isWatch(exchange)) {
            switch (pods ? String.valueOf(script.poll()) : "") {
                case "change all" -> {
                    version = 1_000 + PODS;
                    sendPods(exchange, "", "{\"type\":\"MODIFIED\",\"object\":", "}", "\n", "");
                }
                case "expire" -> StubApi.reply(exchange, 410, "{}");
                default -> StubApi.idle(exchange);
            }
        } else if (pods && !exchange.getRequestURI().getQuery().contains("limit=1&")) {
            sendPods(exchange, listHead(), "", "", ",", "]}");
        } else {
            Object items = path.equals("/api/v1/nodes")
                    ? NodeFixture.gpushare("full", 1, 16).build()
                    : "";
            StubApi.reply(exchange, 200, listHead() + items + "]}");
        }
    }

    private String listHead() {
        return "{\"metadata\":{\"resourceVersion\":\"" + version + "\"},\"items\":[";
    }

    private void sendPods(HttpExchange exchange, String first, String before, String after, String between, String last)
            throws IOException {
        exchange.sendResponseHeaders(200, 0);
        try (OutputStream out = exchange.getResponseBody()) {
            for (int i = 0; i < PODS; i++) {
                out.write(((i == 0 ? first : between) + before + pod(i) + after).getBytes(UTF_8));
            }
            out.write(last.getBytes(UTF_8));
        }
    }

    private JsonNode pod(int number) {
        ObjectNode pod = PodFixture.pod("large-" + number, Keys.GPU_MEM, 32)
                .annotate("example.com/notes", NOTES)
                .build();
        pod.withObject("/metadata")
                .put("namespace", "default")
                .put("uid", "uid-" + number)
                .put("resourceVersion", String.valueOf(version - PODS + 1 + number));
        for (int i = 0; i < 100; i++) {
            pod.withArray("/spec/containers/0/env")
                    .addObject()
                    .put("name", "V" + i)
                    .put("value", VALUE);
        }
        return pod;
    }
}
