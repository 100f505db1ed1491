package io.gpuberth.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.input.Limits;
import io.gpuberth.server.Served;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.TlsIdentity;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.net.SocketFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Callers that never finish hold up nobody else, and are dropped. */
class StalledCallersTest {
    private static final TlsIdentity AUTHORITY = TlsIdentity.authority();
    private static final TlsIdentity SERVER = AUTHORITY.issueFor("localhost");
    private static final JsonNode POD = PodFixture.pod("p", Keys.GPU_MEM, 4).build();
    private static final String FILTER = "{\"Pod\":" + POD + ",\"NodeNames\":[\"shared\"]}";
    private static final String FITS = "\"NodeNames\":[\"shared\"]";
    private static final String REVIEW = """
            {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
             "request": {"uid": "u", "operation": "CREATE", "kind": {"kind": "Pod"}, "object": %s}}""".formatted(POD);
    /** Well short of the 2 minutes after which an idle connection is closed anyway. */
    private static final Duration PATIENCE = Duration.ofSeconds(45);

    private final int webhookPort = ChildProcess.freePort();
    private final List<Socket> callers = new ArrayList<>();
    private Served served;
    private SSLContext tls;
    private HttpClient http;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        Path certificate = Files.writeString(folder.resolve("tls.crt"), TlsIdentity.pem(SERVER.certificate()));
        Path key = Files.writeString(
                folder.resolve("tls.key"),
                TlsIdentity.traditionalPem(SERVER.keys().getPrivate()));
        served = new Served(Map.of(
                "webhook-listen", "127.0.0.1:" + webhookPort,
                "webhook-tls-cert", certificate.toString(),
                "webhook-tls-key", key.toString()));
        tls = AUTHORITY.context();
        http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(tls)
                .build();
    }

    @AfterEach
    void stop() throws IOException {
        for (Socket caller : callers) {
            caller.close();
        }
        served.close();
    }

    /** A third each stall in their headers, in a small body and in one of the largest size; half of them trickle. */
    @ParameterizedTest(name = "{1} callers of {0}")
    @CsvSource({"/filter, 1000", "/admit, 120"})
    void othersAreServedAndTheStalledAreDropped(String path, int count) throws IOException {
        List<Socket> trickling = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Socket caller = call(
                    path,
                    switch (i % 3) {
                        case 0 -> "POST " + path + " HTTP/1.1\r\nHost: localhost\r\nX-Slow: ";
                        case 1 -> head(path, 100_000) + "{";
                        default -> head(path, Limits.BODY_BYTES) + "{";
                    });
            if (i % 2 == 0) {
                trickling.add(caller);
            }
        }

        assertThat(post("/filter", FILTER)).contains(FITS);
        assertThat(post("/filter", FILTER + " ".repeat(8 << 20))).contains(FITS);
        assertThat(post("/admit", REVIEW)).contains("\"allowed\":true");
        assertThat(served.get("/readyz").statusCode()).isEqualTo(200);
        assertThat(callers.subList(count - 6, count))
                .as("served while they stall")
                .noneMatch(StalledCallersTest::isClosed);

        List<Socket> open = new ArrayList<>(callers);
        await().atMost(PATIENCE).until(() -> {
            trickling.forEach(caller -> send(caller, " "));
            open.removeIf(StalledCallersTest::isClosed);
            return open.isEmpty();
        });
    }

    @Test
    void callersThatStallFarIntoLargeBodiesDelayOnlyOtherLargeCalls() throws IOException {
        String begun = head("/filter", Limits.BODY_BYTES) + " ".repeat((1 << 20) + 1_000);
        for (int i = 0; i < 70; i++) {
            call("/filter", begun);
        }

        assertThat(post("/filter", FILTER + " ".repeat(700_000))).contains(FITS);
        assertThat(callers.subList(60, 70)).as("served while they stall").anyMatch(caller -> !isClosed(caller));
        assertThat(post("/filter", FILTER + " ".repeat(8 << 20))).contains(FITS);
    }

    @Test
    void aLargeCallThatGetsNoTurnIsToldWhy() throws IOException {
        // More than the sockets can buffer, so it has its turn once this is sent.
        Socket slow = call("/filter", head("/filter", Limits.BODY_BYTES) + " ".repeat(48 << 20));
        CompletableFuture<String> reply =
                CompletableFuture.supplyAsync(() -> post("/filter", FILTER + " ".repeat(2 << 20)));

        await().atMost(PATIENCE).until(() -> send(slow, " ".repeat(100_000)) && reply.isDone());

        assertThat(reply.join()).contains("too many large requests at once");
    }

    @Test
    void aCallerThatTakesNoReplyIsDroppedAndAnIdleOneIsNot() throws IOException {
        Socket idle = call("/filter", head("/filter", FILTER.length()) + FILTER);
        String nodes = String.join(
                ",",
                IntStream.range(0, 32)
                        .mapToObj(i -> "{\"metadata\":{\"name\":\"shared\"},\"x\":\"" + "x".repeat(1 << 20) + "\"}")
                        .toList());
        String body = "{\"Pod\":" + PodFixture.pod("plain").build() + ",\"Nodes\":{\"items\":[" + nodes + "]}}";
        Socket deaf = call("/filter", head("/filter", body.length()) + body);

        await().atMost(PATIENCE).until(() -> !send(deaf, "\r\n"));

        assertThat(isClosed(idle)).isFalse();
    }

    private Socket call(String path, String sent) throws IOException {
        SocketFactory sockets = path.equals("/admit") ? tls.getSocketFactory() : SocketFactory.getDefault();
        Socket caller =
                sockets.createSocket(InetAddress.getLoopbackAddress(), uri(path).getPort());
        callers.add(caller);
        caller.setTcpNoDelay(true);
        send(caller, sent);
        return caller;
    }

    private String post(String path, String body) {
        HttpRequest request = HttpRequest.newBuilder(uri(path))
                .timeout(PATIENCE)
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        return http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .join()
                .body();
    }

    private URI uri(String path) {
        return URI.create((path.equals("/admit") ? "https://localhost:" + webhookPort : served.server.url()) + path);
    }

    private static String head(String path, int length) {
        return "POST " + path + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + length + "\r\n\r\n";
    }

    private static boolean send(Socket caller, String text) {
        try {
            caller.getOutputStream().write(text.getBytes(UTF_8));
            return true;
        } catch (IOException dropped) {
            return false;
        }
    }

    private static boolean isClosed(Socket caller) {
        try {
            caller.setSoTimeout(1);
            caller.getInputStream().readAllBytes();
            return true;
        } catch (SocketTimeoutException stillOpen) {
            return false;
        } catch (IOException reset) {
            return true;
        }
    }
}
