package io.gpuberth.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.IntFunction;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Times filter and prioritize, called as kube-scheduler calls them: on one kept-alive connection, filter with every
 * node, then prioritize with the same pod and the nodes that passed.
 */
final class VerbTimer {
    private static final int TIMED_PODS = 300;
    /** A slow extender is timed on fewer pods. */
    private static final Duration LONGEST_TIMING = Duration.ofSeconds(5);
    /** Go ignores the case of field names, and extenders rely on that. */
    private static final JsonMapper AS_GO_READS = JsonMapper.builder()
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    /** In milliseconds. */
    record Medians(double filter, OptionalDouble prioritize) {}

    private record TimedReply(String body, double millis) {}

    private record PassedNodes(List<String> nodeNames) {}

    private final RunningExtender extender;
    private final List<String> nodes;
    private final IntFunction<JsonNode> podOfCall;
    private final List<Double> filterMillis = new ArrayList<>();
    private final List<Double> prioritizeMillis = new ArrayList<>();
    private int calls;

    VerbTimer(RunningExtender extender, List<String> nodes, IntFunction<JsonNode> podOfCall) {
        this.extender = extender;
        this.nodes = nodes;
        this.podOfCall = podOfCall;
    }

    /** Extenders share no route for readiness, but one that passes a node is ready. */
    void awaitReady() {
        await("the extender's filter passes a node")
                .atMost(BenchmarkCluster.PATIENCE)
                .pollInterval(Duration.ofMillis(250))
                .failFast(extender::requireAlive)
                .untilAsserted(() -> assertThatCode(this::offerPod).doesNotThrowAnyException());
    }

    Medians measure(Duration warmUp) {
        offerPods(warmUp, Integer.MAX_VALUE);
        filterMillis.clear();
        prioritizeMillis.clear();
        offerPods(LONGEST_TIMING, TIMED_PODS);
        return new Medians(
                MedianAndRange.of(filterMillis).median(),
                prioritizeMillis.isEmpty()
                        ? OptionalDouble.empty()
                        : OptionalDouble.of(MedianAndRange.of(prioritizeMillis).median()));
    }

    private void offerPods(Duration longest, int most) {
        long start = System.nanoTime();
        for (int i = 0; i < most && System.nanoTime() - start < longest.toNanos(); i++) {
            offerPod();
        }
    }

    private void offerPod() {
        JsonNode pod = podOfCall.apply(calls++);
        TimedReply filtered = post(extender.url("filter").orElseThrow(), pod, nodes);
        List<String> passed =
                AS_GO_READS.readValue(filtered.body(), PassedNodes.class).nodeNames();
        if (passed == null || passed.isEmpty()) {
            String reply = filtered.body();
            throw new IllegalStateException(
                    "filter passed no node: " + reply.substring(0, Math.min(reply.length(), 500)));
        }
        filterMillis.add(filtered.millis());
        extender.url("prioritize")
                .ifPresent(url -> prioritizeMillis.add(post(url, pod, passed).millis()));
    }

    /** With a blocking client, because handing a call to other threads takes about as long as the floor's answer. */
    private static TimedReply post(String url, JsonNode pod, List<String> nodes) {
        byte[] request = JsonMapper.shared().writeValueAsBytes(Map.of("Pod", pod, "NodeNames", nodes));
        try {
            var connection = (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
            connection.setDoOutput(true);
            connection.setRequestProperty("Content-Type", "application/json");
            connection.setReadTimeout((int) BenchmarkCluster.PATIENCE.toMillis());
            long start = System.nanoTime();
            try (OutputStream body = connection.getOutputStream()) {
                body.write(request);
            }
            try (InputStream body = connection.getInputStream()) {
                byte[] reply = body.readAllBytes();
                double millis = (System.nanoTime() - start) / 1e6;
                return new TimedReply(new String(reply, UTF_8), millis);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("POST " + url, e);
        }
    }
}
