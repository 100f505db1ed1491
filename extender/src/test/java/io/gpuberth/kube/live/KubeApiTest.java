package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.testkit.Identity;
import io.gpuberth.testkit.StubApi;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class KubeApiTest {
    private static final Identity AUTHORITY = Identity.authority();
    private static final Identity SERVER = AUTHORITY.issueFor("localhost");

    @TempDir
    Path folder;

    private final ObjectNode cluster = Json.object();
    private final ObjectNode user = Json.object().put("token", "first");
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private StubApi stub;
    private KubeApi api;

    @BeforeEach
    void start() throws Exception {
        stub = new StubApi(AUTHORITY.context(SERVER), 0);
        cluster.put("server", "https://localhost:" + stub.port())
                .put("certificate-authority-data", encoded(Identity.pem(AUTHORITY.certificate())));
    }

    @AfterEach
    void stop() {
        api.close();
        stub.close();
        threads.shutdownNow();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            the right name and authority | localhost | true  |                          |           | true
            another name                 | 127.0.0.1 | true  |                          |           | false
            another authority            | localhost | false |                          |           | false
            a stated name that is right  | 127.0.0.1 | true  | tls-server-name          | localhost | true
            a stated name that is wrong  | localhost | true  | tls-server-name          | other     | false
            no checks                    | 127.0.0.1 | false | insecure-skip-tls-verify | true      | true
            """)
    void checksTheServer(String name, String host, boolean ours, String key, String value, boolean served)
            throws IOException {
        cluster.put("server", "https://" + host + ":" + stub.port());
        if (!ours) {
            cluster.put(
                    "certificate-authority-data",
                    encoded(Identity.pem(Identity.authority().certificate())));
        }
        if (key != null) {
            cluster.put(key, value);
        }

        Throwable failure = catchThrowable(connect().get("/a")::join);

        assertThat(failure == null).as("served, or else %s", failure).isEqualTo(served);
        assertThat(stub.seen).hasSize(served ? 1 : 0);
    }

    @Test
    void showsItsCertificate() throws IOException {
        stub.needsClientCertificate = true;
        Identity own = AUTHORITY.issue("RSA");
        user.removeAll()
                .put("client-certificate-data", encoded(Identity.pem(own.certificate())))
                .put("client-key-data", encoded(Identity.pem(own.keys().getPrivate())));

        assertThat(connect().get("/a").join()).hasToString("{\"kind\":\"Pod\"}");
    }

    @Test
    void keepsThePathOfTheServersUrl() throws IOException {
        cluster.put("server", "https://localhost:" + stub.port() + "/clusters/a/");

        connect().get("/api/v1/pods?continue=a%2Fb").join();

        assertThat(stub.seen).extracting(StubApi.Seen::path).containsExactly("/clusters/a/api/v1/pods?continue=a%2Fb");
    }

    @Test
    void tunnelsThroughAProxy() throws Exception {
        try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            CompletableFuture<List<String>> asked = new CompletableFuture<>();
            Future<?> relay = threads.submit(() -> relay(proxy, asked));
            cluster.put("proxy-url", "http://me:secret@127.0.0.1:" + proxy.getLocalPort());

            assertThat(connect().get("/a").join()).hasToString("{\"kind\":\"Pod\"}");
            assertThat(asked.getNow(List.of()))
                    .contains(
                            "CONNECT localhost:" + stub.port() + " HTTP/1.1",
                            "Proxy-Authorization: Basic " + encoded("me:secret"));
            relay.cancel(true);
        }
    }

    @Test
    void takesUpARenewedTokenWhenTheOldOneIsRefused() throws IOException {
        stub.handler = exchange -> StubApi.reply(
                exchange,
                exchange.getRequestHeaders().getFirst("Authorization").equals("Bearer second") ? 200 : 401,
                "{}");
        connect();
        user.put("token", "second");
        kubeconfig();

        api.patch("/a", KubeApi.MERGE_PATCH, Json.object()).join();
        api.get("/a").join();

        assertThat(stub.seen)
                .extracting(StubApi.Seen::authorization)
                .containsExactly(List.of("Bearer first"), List.of("Bearer second"), List.of("Bearer second"));
    }

    @Test
    void aRefusalTellsWhyAndKeepsTheConnection() throws IOException {
        stub.handler = exchange -> StubApi.reply(exchange, 409, "{\"message\":\"it has changed\"}");
        connect();

        List<ApiException> failures =
                List.of(failure(api.patch("/a", KubeApi.MERGE_PATCH, Json.object())), failure(api.get("/a")));

        assertThat(failures)
                .allSatisfy(each -> assertThat(each).hasMessage("the API server answered 409: it has changed"));
        assertThat(stub.seen.get(1).clientPort()).isEqualTo(stub.seen.get(0).clientPort());
    }

    @Test
    void aWriteWhoseReplyIsLostIsNotRepeated() throws IOException {
        connect().get("/a").join();
        stub.handler = exchange -> {
            throw new IOException("closes the connection");
        };

        assertThat(failure(api.post("/a/binding", Json.object())).status()).isEqualTo(ApiException.NO_REPLY);
        assertThat(stub.seen).extracting(StubApi.Seen::method).containsExactly("GET", "POST");
    }

    @Test
    void aServerThatRestartedInAQuietSpellCostsNoRequest() throws Exception {
        connect().get("/a").join();
        int port = stub.port();
        stub.close();
        stub = new StubApi(AUTHORITY.context(SERVER), port);
        Thread.sleep(HttpTransport.CHECK_AFTER_IDLE.plusMillis(50).toMillis());

        assertThat(api.get("/a").join()).hasToString("{\"kind\":\"Pod\"}");
    }

    @Test
    void neitherAnInterimReplyNorOneOnAnIdleConnectionPassesForTheAnswer() throws Exception {
        String answer = "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}";
        try (ServerSocket balancer = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            balancer.setSoTimeout(5_000);
            cluster.put("server", "http://127.0.0.1:" + balancer.getLocalPort());
            CompletableFuture<JsonNode> first = connect().get("/a");
            try (Socket one = balancer.accept()) {
                one.getOutputStream().write(answer.getBytes(UTF_8));
                assertThat(first.join()).hasToString("{}");
                one.getOutputStream().write("HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n".getBytes(UTF_8));
                Thread.sleep(HttpTransport.CHECK_AFTER_IDLE.plusMillis(50).toMillis());
                CompletableFuture<JsonNode> second = api.get("/a");
                try (Socket two = balancer.accept()) {
                    two.getOutputStream().write(answer.getBytes(UTF_8));
                    assertThat(second.join()).hasToString("{}");
                }
            }
        }
    }

    @Test
    void aSilentServerIsGivenUpOn() throws IOException {
        stub.handler = exchange -> {};

        assertThat(catchThrowable(() -> connect().stream("/a", Duration.ofMillis(100), abort -> {}, body -> 0)))
                .isInstanceOf(ApiException.class)
                .hasMessageContaining("timed out");
    }

    @Test
    void aWatchDeliversEachEventAtOnceAndEndsWhenTold() throws Exception {
        stub.handler = exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("""
                    {"type":"ADDED","object":{"metadata":{"resourceVersion":"6"}}}
                    {"type":"DELETED","object":{"metadata":{"resourceVersion":"7"}}}
                    {"type":"ADDED","object":{"meta""".getBytes(UTF_8));
            exchange.getResponseBody().flush();
        };
        List<String> events = new CopyOnWriteArrayList<>();
        WatchStream watch = new WatchStream(new Recorder(events), 5);
        connect();
        Future<?> following = threads.submit(() -> watch.follow(api, WatchSource.NODES, Duration.ofSeconds(10)));

        await().untilAsserted(() -> assertThat(events).containsExactly("put 6", "delete 7"));
        watch.end();

        following.get(5, TimeUnit.SECONDS);
        assertThat(watch.lastVersion()).isEqualTo(7);
    }

    private long relay(ServerSocket proxy, CompletableFuture<List<String>> asked) throws IOException {
        try (Socket client = proxy.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), stub.port())) {
            var lines = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
            List<String> head = new ArrayList<>();
            for (String line = lines.readLine(); !line.isEmpty(); line = lines.readLine()) {
                head.add(line);
            }
            asked.complete(head);
            client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
            Future<Long> replies = threads.submit(() -> server.getInputStream().transferTo(client.getOutputStream()));
            long sent = client.getInputStream().transferTo(server.getOutputStream());
            replies.cancel(true);
            return sent;
        }
    }

    private KubeApi connect() throws IOException {
        api = new KubeApi(KubeConfigs.load(kubeconfig(), null));
        return api;
    }

    private Path kubeconfig() throws IOException {
        return Files.writeString(
                folder.resolve("kubeconfig"),
                Json.MAPPER.writeValueAsString(Map.of(
                        "apiVersion",
                        "v1",
                        "kind",
                        "Config",
                        "current-context",
                        "c",
                        "clusters",
                        List.of(Map.of("name", "c", "cluster", cluster)),
                        "users",
                        List.of(Map.of("name", "u", "user", user)),
                        "contexts",
                        List.of(Map.of("name", "c", "context", Map.of("cluster", "c", "user", "u"))))));
    }

    private static ApiException failure(CompletableFuture<?> request) {
        return ApiException.of(catchThrowable(request::join));
    }

    private static String encoded(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }
}
