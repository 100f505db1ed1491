package io.gpuberth.kube.live;

import static io.gpuberth.kube.live.KubeconfigFixture.base64;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import com.sun.net.httpserver.HttpsExchange;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.testkit.StubApi;
import io.gpuberth.testkit.TlsIdentity;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.net.ServerSocketFactory;
import org.assertj.core.api.ThrowingConsumer;
import org.bouncycastle.util.io.pem.PemObject;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class KubeApiTest {
    private static final TlsIdentity AUTHORITY = TlsIdentity.authority();
    private static final TlsIdentity SERVER = AUTHORITY.issueFor("localhost");

    @TempDir
    Path folder;

    private KubeconfigFixture file;
    private ObjectNode cluster;
    private ObjectNode user;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private StubApi stub;
    private KubeApi api;

    @BeforeEach
    void start() throws Exception {
        stub = new StubApi(AUTHORITY.context(SERVER), 0);
        file = new KubeconfigFixture(folder, "https://localhost:" + stub.port());
        user = file.user.put("token", "first");
        cluster = file.cluster.put("certificate-authority-data", base64(TlsIdentity.pem(AUTHORITY.certificate())));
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
                    base64(TlsIdentity.pem(TlsIdentity.authority().certificate())));
        }
        if (key != null) {
            cluster.put(key, value);
        }

        Throwable failure = catchThrowable(connect().get("/a")::join);

        assertThat(failure == null).as("served, or else %s", failure).isEqualTo(served);
        assertThat(stub.seen).hasSize(served ? 1 : 0);
    }

    @ParameterizedTest(name = "{0} in {1}")
    @CsvSource({"RSA, the older form", "RSA, PKCS#8", "EC, the older form", "EC, PKCS#8"})
    void showsItsCertificate(String algorithm, String form) throws IOException {
        stub.needsClientCertificate = true;
        TlsIdentity own = AUTHORITY.issue(algorithm);
        PrivateKey key = own.keys().getPrivate();
        Files.writeString(
                folder.resolve("key.pem"),
                form.equals("PKCS#8")
                        ? TlsIdentity.pem(new PemObject("PRIVATE KEY", key.getEncoded()))
                        : TlsIdentity.traditionalPem(key));
        user.removeAll()
                .put("client-certificate-data", base64(TlsIdentity.pem(own.certificate())))
                .put("client-key", "key.pem");

        assertThat(connect().get("/a").join()).hasToString("{\"kind\":\"Pod\"}");
    }

    @Test
    void showsTheNewCertificateOfAnExecPluginWhenTheOldOneIsRefused() throws IOException {
        stub.needsClientCertificate = true;
        user.removeAll();
        file.plugin("cat credential.json");
        writeExecCredential(AUTHORITY.issue("EC"));
        connect().get("/a").join();
        TlsIdentity renewed = AUTHORITY.issue("EC");
        writeExecCredential(renewed);
        stub.handler = exchange -> StubApi.reply(
                exchange,
                ((HttpsExchange) exchange)
                                .getSSLSession()
                                .getPeerCertificates()[0]
                                .equals(renewed.certificate())
                        ? 200
                        : 401,
                "{}");

        assertThat(api.get("/a").join()).hasToString("{}");
    }

    @Test
    void renewsAnExpiredOidcTokenAndSavesIt() throws IOException {
        String issuer = "https://localhost:" + stub.port();
        stub.handler = exchange -> StubApi.reply(exchange, 200, """
                {"token_endpoint": "%s/token", "id_token": "renewed", "refresh_token": "next"}""".formatted(issuer));
        user.removeAll()
                .putObject("auth-provider")
                .put("name", "oidc")
                .putObject("config")
                .put("idp-issuer-url", issuer)
                .put("client-id", "berth")
                .put("id-token", "e30." + base64("{\"exp\":1}") + ".e30")
                .put("refresh-token", "old");

        connect().get("/a").join();

        assertThat(stub.seen)
                .last()
                .extracting(StubApi.ReceivedRequest::authorization)
                .isEqualTo(List.of("Bearer renewed"));
        assertThat(folder.resolve("kubeconfig")).content().contains("renewed", "next");
    }

    @ParameterizedTest
    @ValueSource(ints = {400, 401, 403, 502})
    void aTokenThatTheServerEchoesIsNotPassedOn(int status) throws IOException {
        user.put("token", KubeconfigFixture.SECRET);
        stub.handler = exchange ->
                StubApi.reply(exchange, status, exchange.getRequestHeaders().getFirst("Authorization"));

        assertThat(failure(connect().get("/a")))
                .hasMessageNotContaining(KubeconfigFixture.SECRET)
                .extracting("status")
                .isEqualTo(status);
        assertThat(stub.seen).hasSize(1);
    }

    @Test
    void logsEachWarningOfTheServerOnce() throws IOException {
        stub.handler = exchange -> {
            exchange.getResponseHeaders().add("Warning", "299 - \"deprecated\"");
            StubApi.reply(exchange, 200, "{}");
        };
        var log = new ListAppender<ILoggingEvent>();
        log.start();
        Logger logger = (Logger) LoggerFactory.getLogger(KubeApi.class);
        // A command that ran earlier in this JVM may have turned the log down.
        logger.setLevel(ch.qos.logback.classic.Level.WARN);
        logger.addAppender(log);

        connect().get("/a").join();
        api.get("/b").join();

        logger.detachAppender(log);
        logger.setLevel(null);
        assertThat(log.list)
                .extracting(ILoggingEvent::getFormattedMessage)
                .containsExactly("The API server warns: 299 - \"deprecated\"");
    }

    @ParameterizedTest(name = "{0} is {1}")
    @CsvSource({"307, 307", "503, 503", "408, 0"})
    void aWriteIsNotRepeatedOrRedirectedUnasked(int status, int reported) throws IOException {
        stub.handler = exchange -> {
            exchange.getResponseHeaders().add("Location", "/b");
            StubApi.reply(exchange, status, "{}");
        };

        assertThat(failure(connect().post("/a", Json.object())).status()).isEqualTo(reported);
        assertThat(stub.seen).hasSize(1);
    }

    @Test
    void keepsThePathOfTheServersUrl() throws IOException {
        cluster.put("server", "https://localhost:" + stub.port() + "/clusters/a/");

        connect().get("/api/v1/pods?continue=a%2Fb").join();

        assertThat(stub.seen)
                .extracting(StubApi.ReceivedRequest::path)
                .containsExactly("/clusters/a/api/v1/pods?continue=a%2Fb");
    }

    @ParameterizedTest(name = "{1} from {0}")
    @CsvSource({"proxy-url, http", "proxy-url, https", "https_proxy, http", "HTTPS_PROXY, https"})
    void tunnelsThroughAProxy(String setting, String scheme) throws Exception {
        var sockets = scheme.equals("https")
                ? AUTHORITY.context(SERVER).getServerSocketFactory()
                : ServerSocketFactory.getDefault();
        try (ServerSocket proxy = sockets.createServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            CompletableFuture<List<String>> asked = new CompletableFuture<>();
            Future<?> relay = threads.submit(() -> relay(proxy, client -> asked.complete(acceptConnect(client))));
            String url = scheme + "://me:se%40cret@localhost:" + proxy.getLocalPort();
            // Only the proxy knows this name.
            cluster.put("server", "https://api.invalid").put("tls-server-name", "localhost");
            if (setting.equals("proxy-url")) {
                cluster.put(setting, url);
            }
            api = new KubeApi(KubeConfigs.load(file.write(), null, Map.of(setting, url, "NO_PROXY", "*.svc, .local")));

            assertThat(api.get("/a").join()).hasToString("{\"kind\":\"Pod\"}");
            assertThat(asked.getNow(List.of()))
                    .contains("CONNECT api.invalid:443 HTTP/1.1", "Proxy-Authorization: Basic " + base64("me:se@cret"))
                    .noneMatch(line -> line.contains("Bearer"));
            relay.cancel(true);
        }
    }

    @Test
    void aSocksProxyGetsTheServersName() throws Exception {
        try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            CompletableFuture<String> asked = new CompletableFuture<>();
            Future<?> relay = threads.submit(() -> relay(proxy, client -> asked.complete(acceptSocks(client))));
            cluster.put("proxy-url", "socks5://127.0.0.1:" + proxy.getLocalPort());

            assertThat(connect().get("/a").join()).hasToString("{\"kind\":\"Pod\"}");
            assertThat(asked).isCompletedWithValue("localhost");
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
        file.write();

        api.patch("/a", KubeApi.MERGE_PATCH, Json.object()).join();
        api.get("/a").join();

        assertThat(stub.seen)
                .extracting(StubApi.ReceivedRequest::authorization)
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
        assertThat(stub.seen).extracting(StubApi.ReceivedRequest::method).containsExactly("GET", "POST");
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

    private void writeExecCredential(TlsIdentity own) throws IOException {
        ObjectNode credential = Json.object().put("apiVersion", KubeconfigFixture.EXEC_VERSION);
        credential
                .putObject("status")
                .put("clientCertificateData", TlsIdentity.pem(own.certificate()))
                .put("clientKeyData", TlsIdentity.traditionalPem(own.keys().getPrivate()));
        Files.writeString(folder.resolve("credential.json"), credential.toString());
    }

    /** Returns the head of the request. */
    private static List<String> acceptConnect(Socket client) throws IOException {
        var lines = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
        List<String> head = lines.lines().takeWhile(line -> !line.isEmpty()).toList();
        client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
        return head;
    }

    /** RFC 1928, for a request by name. Returns the name. */
    private static String acceptSocks(Socket client) throws IOException {
        var in = client.getInputStream();
        in.skipNBytes(in.readNBytes(2)[1]);
        client.getOutputStream().write(new byte[] {5, 0});
        String name = new String(in.readNBytes(in.readNBytes(5)[4]), UTF_8);
        in.skipNBytes(2);
        client.getOutputStream().write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
        return name;
    }

    /** Connects one client to the stub, whatever it asked for. */
    private long relay(ServerSocket proxy, ThrowingConsumer<Socket> handshake) throws IOException {
        try (Socket client = proxy.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), stub.port())) {
            handshake.accept(client);
            Future<Long> replies = threads.submit(() -> server.getInputStream().transferTo(client.getOutputStream()));
            long sent = client.getInputStream().transferTo(server.getOutputStream());
            replies.cancel(true);
            return sent;
        }
    }

    private KubeApi connect() throws IOException {
        api = new KubeApi(file.load());
        return api;
    }

    private static ApiException failure(CompletableFuture<?> request) {
        return ApiException.of(catchThrowable(request::join));
    }
}
