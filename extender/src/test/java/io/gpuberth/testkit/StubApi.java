package io.gpuberth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;

/** A server on loopback that answers as a test says, for what a real API server cannot be made to do. */
public final class StubApi implements AutoCloseable {
    public record ReceivedRequest(String method, String path, List<String> authorization, int clientPort, long nanos) {}

    public final List<ReceivedRequest> seen = new CopyOnWriteArrayList<>();
    public volatile HttpHandler handler = exchange -> reply(exchange, 200, "{\"kind\":\"Pod\"}");
    public volatile boolean needsClientCertificate;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;

    /** Plain HTTP. */
    public StubApi() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
        start();
    }

    public StubApi(SSLContext tls, int port) throws IOException {
        HttpsServer secured = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        secured.setHttpsConfigurator(new HttpsConfigurator(tls) {
            @Override
            public void configure(HttpsParameters parameters) {
                var ssl = tls.getDefaultSSLParameters();
                ssl.setNeedClientAuth(needsClientCertificate);
                parameters.setSSLParameters(ssl);
            }
        });
        server = secured;
        start();
    }

    private void start() {
        server.setExecutor(threads);
        server.createContext("/", exchange -> {
            exchange.getRequestBody().readAllBytes();
            seen.add(new ReceivedRequest(
                    exchange.getRequestMethod(),
                    exchange.getRequestURI().toString(),
                    exchange.getRequestHeaders().getOrDefault("Authorization", List.of()),
                    exchange.getRemoteAddress().getPort(),
                    System.nanoTime()));
            handler.handle(exchange);
        });
        server.start();
    }

    /** In chunks, as the API server sends all but the shortest. */
    public static void reply(HttpExchange exchange, int status, String body) throws IOException {
        exchange.sendResponseHeaders(status, 0);
        try (var out = exchange.getResponseBody()) {
            out.write(body.getBytes(UTF_8));
        }
    }

    public static void refuse(HttpExchange exchange, int status, String retryAfter) throws IOException {
        exchange.getResponseHeaders().add("Retry-After", retryAfter);
        reply(exchange, status, "Too many requests, please try again later.");
    }

    /** A watch on which nothing happens, until the timeout that it asked for. */
    public static void idle(HttpExchange exchange) throws IOException {
        String seconds = exchange.getRequestURI().getQuery().replaceAll(".*timeoutSeconds=(\\d+).*", "$1");
        exchange.sendResponseHeaders(200, 0);
        try (exchange) {
            exchange.getResponseBody().flush();
            TimeUnit.SECONDS.sleep(Long.parseLong(seconds));
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    public static boolean isWatch(HttpExchange exchange) {
        return exchange.getRequestURI().toString().contains("watch=true");
    }

    /** The time from each request whose path has this text to the next. */
    public List<Duration> gaps(String text) {
        List<ReceivedRequest> all =
                seen.stream().filter(each -> each.path().contains(text)).toList();
        return IntStream.range(1, all.size())
                .mapToObj(i ->
                        Duration.ofNanos(all.get(i).nanos() - all.get(i - 1).nanos()))
                .toList();
    }

    /** For plain HTTP. */
    public Path kubeconfig(Path folder) throws IOException {
        return Files.writeString(folder.resolve("kubeconfig"), """
                {"apiVersion": "v1", "kind": "Config", "current-context": "c",
                 "clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1:%d"}}],
                 "users": [{"name": "u", "user": {"token": "t"}}],
                 "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}]}""".formatted(port()));
    }

    public int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
