package io.gpuberth.server;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.model.policy.Scores;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The verb that scores pods without devices. Every node has 64 CPUs. */
class CpuPodsTest {
    private final Served served = new Served(Map.of());

    @AfterEach
    void stop() {
        served.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"least-waste", "binpack", "spread"})
    void aPodKeepsOffIdleGpusUnderEveryPolicy(String policy) {
        try (Served other = new Served(Map.of("node-policy", policy))) {
            assertThat(best(other, other.create(pod("p", "cpu", 32)), "shared", "plain", "unknown"))
                    .containsExactly("plain");
        }
    }

    @Test
    void aNodeOutsideTheScopeIsAsWelcome() {
        try (Served scoped = new Served(Map.of("node-selector", "kubernetes.io/hostname=shared"))) {
            assertThat(best(scoped, scoped.create(pod("p", "cpu", 32)), "shared", "plain"))
                    .containsExactly("plain");
        }
    }

    @Test
    void cpuBesideFullGpusIsAsGoodAsANodeWithoutAny() {
        served.cluster.put(NodeFixture.gpushare("full", 1, 16).build());
        awaitSeen(served.create(
                PodFixture.placedByGpushare("tenant", "full", 0, 16).limit("cpu", 24)));

        assertThat(best(served, served.create(pod("p", "cpu", 32)), "shared", "full", "plain"))
                .containsExactly("full", "plain");
    }

    @Test
    void aPodThatTakesNothingOrAsksForDevicesGetsNoScores() {
        assertThat(List.of(pod("idle"), pod("gpu", Keys.GPU_MEM, 4).limit("cpu", 32)))
                .allSatisfy(pod -> assertThat(scores(
                                served, Map.of("Pod", served.create(pod), "NodeNames", List.of("shared", "plain"))))
                        .isEmpty());
    }

    @Test
    void nodesMayComeAsObjects() {
        JsonNode pod = served.create(pod("p", "cpu", 32));

        assertThat(scores(served, Map.of("Pod", pod, "Nodes", Map.of("items", served.cluster.list(WatchSource.NODES)))))
                .hasToString("[{\"Host\":\"plain\",\"Score\":10}]");
    }

    @Test
    void aBurstIsNotSentToOneNodeBeforeTheWatchShowsIt() {
        served.cluster.put(
                NodeFixture.gpushare("roomy", 2, 16).resource("cpu", 72).build());
        JsonNode first = served.create(pod("first", "cpu", 24));
        awaitSeen(first);
        JsonNode second = served.create(pod("second", "cpu", 24));

        assertThat(best(served, first, "shared", "roomy")).containsExactly("roomy");
        assertThat(best(served, first, "shared", "roomy"))
                .as("it is not in its own way")
                .containsExactly("roomy");
        assertThat(best(served, second, "shared", "roomy")).containsExactly("shared");

        ObjectNode elsewhere = (ObjectNode) first.deepCopy();
        elsewhere.withObject("/spec").put("nodeName", "plain");
        served.cluster.put(elsewhere);
        await().untilAsserted(() ->
                assertThat(best(served, second, "shared", "roomy")).containsExactly("roomy"));
    }

    @Test
    void theCallsAreCountedApart() {
        best(served, served.create(pod("p", "cpu", 1)), "shared", "plain");

        assertThat(served.get("/metrics").body())
                .contains(
                        "berth_requests_total{verb=\"prioritize-cpu-pods\"} 1.0",
                        "berth_requests_total{verb=\"prioritize\"} 0.0");
    }

    private void awaitSeen(JsonNode pod) {
        await().until(() -> served.server.replica().cache().pod(ObjectRef.of("Pod", pod)) != null);
    }

    private static List<String> best(Served server, JsonNode pod, String... nodes) {
        return scores(server, Map.of("Pod", pod, "NodeNames", List.of(nodes)))
                .valueStream()
                .filter(score -> score.path("Score").asInt() == Scores.BEST)
                .map(score -> score.path("Host").asString())
                .toList();
    }

    private static JsonNode scores(Served server, Map<String, Object> request) {
        HttpResponse<String> reply = server.post("/prioritize-cpu-pods", request);
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return Json.parse(reply.body());
    }
}
