package io.gpuberth.benchmark;

import static org.awaitility.Awaitility.await;

import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Kubelets;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** A control plane with partly filled nodes of one kind. Each run leaves it as it found it, so runs share one. */
final class BenchmarkCluster implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(3);

    final ControlPlane plane = ControlPlane.start();
    final Kubelets kubelets = Kubelets.withCachedLists(plane);
    final NodeKind kind;
    final List<String> nodes;
    final List<RunningPod> runningPods;
    private final ExecutorService senders = Executors.newFixedThreadPool(8);
    private int namespaces;

    BenchmarkCluster(NodeKind kind, int nodeCount) {
        this.kind = kind;
        nodes = IntStream.range(0, nodeCount)
                .mapToObj(i -> String.format(Locale.ROOT, "gpu-node-%04d", i))
                .toList();
        runningPods = RunningPod.on(nodes);
        // The extender is what is measured, so kubelets and plugins work as fast as the API server lets them.
        kubelets.setLag(Duration.ZERO);
    }

    static String podsPath(String namespace) {
        return "/api/v1/namespaces/" + namespace + "/pods";
    }

    void populate() {
        inParallel(
                nodes, node -> plane.api().post("/api/v1/nodes", kind.node(node).build()));
        String namespace = newNamespace();
        runningPods.forEach(pod -> kubelets.exempt(namespace, pod.name()));
        inParallel(
                runningPods,
                pod -> plane.api().post(podsPath(namespace), kind.manifest(pod).build()));
        awaitNone("the first pods run", podsPath(namespace) + "?fieldSelector=status.phase!=Running");
    }

    String newNamespace() {
        String name = "benchmark-" + namespaces++;
        plane.api().post("/api/v1/namespaces", Map.of("metadata", Map.of("name", name)));
        return name;
    }

    /** The replies are in the order of the items. */
    <T> List<JsonNode> inParallel(List<T> items, Function<T, JsonNode> request) {
        List<CompletableFuture<JsonNode>> replies = items.stream()
                .map(item -> CompletableFuture.supplyAsync(() -> request.apply(item), senders))
                .toList();
        return replies.stream().map(CompletableFuture::join).toList();
    }

    /** Waits until the list at this path is empty. */
    void awaitNone(String goal, String path) {
        await(goal)
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(250))
                .failFast(this::requireNoProblems)
                .until(() -> plane.api().list(path).isEmpty());
    }

    void requireNoProblems() {
        if (!kubelets.problems().isEmpty()) {
            throw new IllegalStateException("The kubelets report:\n" + String.join("\n", kubelets.problems()));
        }
    }

    @Override
    public void close() {
        senders.shutdownNow();
        kubelets.close();
        plane.close();
    }
}
