package io.gpuberth.testkit;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One loopback address for several replicas. Each request goes to the next ready one, with no retry. Balancing by
 * connection, as a Service does, would soon leave the scheduler's kept-alive connections on one replica.
 */
public final class LoadBalancer implements AutoCloseable {
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ScheduledExecutorService prober = Executors.newSingleThreadScheduledExecutor();
    private final AtomicInteger turn = new AtomicInteger();
    private final AtomicInteger lost = new AtomicInteger();
    private final HttpServer server;
    private volatile List<BerthProcess> ready;

    /** The replicas must be ready. */
    public LoadBalancer(List<BerthProcess> replicas) throws IOException {
        ready = replicas;
        var unused = prober.scheduleWithFixedDelay(
                () -> ready = replicas.stream().filter(BerthProcess::isReady).toList(), 1, 1, TimeUnit.SECONDS);
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
        server.setExecutor(threads);
        server.createContext("/", this::forward);
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** How many requests got no answer from a replica. */
    public int lost() {
        return lost.get();
    }

    @Override
    public void close() {
        server.stop(0);
        prober.shutdownNow();
        threads.shutdownNow();
    }

    private void forward(HttpExchange exchange) throws IOException {
        try (exchange) {
            List<BerthProcess> targets = ready;
            if (targets.isEmpty()) {
                lost.incrementAndGet();
                return;
            }
            String target = targets.get(turn.getAndIncrement() % targets.size()).url();
            var request = HttpRequest.newBuilder(
                            URI.create(target + exchange.getRequestURI().getRawPath()))
                    .header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofByteArray(
                            exchange.getRequestBody().readAllBytes()));
            var reply = http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray())
                    .join();
            exchange.sendResponseHeaders(reply.statusCode(), reply.body().length);
            exchange.getResponseBody().write(reply.body());
        } catch (CompletionException replicaDied) {
            lost.incrementAndGet();
        }
    }
}
