package io.gpuberth.server;

import static org.awaitility.Awaitility.await;

import io.gpuberth.input.Json;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.settings.Address;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A server in this process, on a cluster in memory. Node "shared" has two cards of 16, and "plain" has none. */
public final class Served implements AutoCloseable {
    public static final Address LOOPBACK = new Address("127.0.0.1", 0);

    final MemoryCluster cluster = new MemoryCluster(true);
    public final Server server;
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public Served(Map<String, String> flags) {
        cluster.put(NodeFixture.gpushare("shared", 2, 16).build());
        cluster.put(NodeFixture.plain("plain").build());
        Settings settings = Settings.load(flags, Map.of());
        server = new Server(settings, Wiring.vendors(settings), cluster, LOOPBACK);
        await().until(() -> server.replica().cache().watches().unready().isEmpty());
    }

    JsonNode create(PodFixture fixture) {
        ObjectNode pod = fixture.build();
        pod.withObject("/metadata").put("namespace", "default");
        return cluster.put(pod);
    }

    HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(path.startsWith("/") ? server.url() + path : path));
    }

    public HttpResponse<String> get(String path) {
        return send(request(path));
    }

    /** Text is sent as it is, and anything else as JSON. */
    HttpResponse<String> post(String path, Object body) {
        String text = body instanceof String raw ? raw : Json.MAPPER.writeValueAsString(body);
        return send(request(path).POST(HttpRequest.BodyPublishers.ofString(text)));
    }

    HttpResponse<String> send(HttpRequest.Builder request) {
        return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    @Override
    public void close() {
        server.close();
    }
}
