package io.gpuberth.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Kubelets;
import io.gpuberth.testkit.LoadBalancer;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.OlderRelease;
import io.gpuberth.testkit.RestApi;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A replica of an older release and one of this take turns at a scheduler's calls. Then the older is left alone. */
class UpgradeIT {
    private static final String PODS = "/api/v1/namespaces/default/pods";
    private static final int CARDS_PER_NODE = 4;
    /** Of each plugin: more than its two nodes hold, so that the replicas contend for the last cards. */
    private static final int BURST = 10;

    private static final int WITHIN_QUOTA = 5;
    private static final Map<String, Long> FULL = Map.of("biren", 8L, "gpushare", 8L, "nvidia", (long) WITHIN_QUOTA);

    private RestApi api;
    private Kubelets kubelets;

    @Test
    void bothReleasesServeOneBurstAndTheOlderCarriesOnAfterARollback() throws IOException {
        Path olderJar = OlderRelease.jar();
        try (var plane = ControlPlane.start();
                var nodes = new Kubelets(plane);
                var older = BerthProcess.launchJar(olderJar, plane.kubeconfig());
                var newer = BerthProcess.launch(plane.kubeconfig());
                var balancer = new LoadBalancer(List.of(older.awaitReady(), newer.awaitReady()))) {
            api = plane.api();
            kubelets = nodes;
            kubelets.setLag(Duration.ofMillis(150));
            createNodesAndQuota(older, newer);
            plane.startScheduler(BerthProcess.schedulerConfig(balancer.url()));

            submitBurst("first");
            awaitFullAndTidy();
            for (BerthProcess replica : List.of(older, newer)) {
                assertThat(replica.metric("berth_requests_total", "verb=\"bind\"")
                                - replica.metric("berth_request_errors_total", "verb=\"bind\""))
                        .as("the binds of each release")
                        .isPositive();
                assertThat(replica.metric("berth_unlocated_pods")).isZero();
            }

            rollBackDuringABurst(newer);
            awaitFullAndTidy();
            assertThat(older.metric("berth_unlocated_pods")).isZero();

            api.delete(PODS, "{}");
            patiently("every pod can be deleted").until(() -> api.list(PODS).isEmpty());
        }
    }

    /** The newer replica stops while it holds a pod whose kubelet is stalled, and while others are being bound. */
    private void rollBackDuringABurst(BerthProcess newer) {
        String stalled = PluginUnderTest.BIREN.named("spare");
        kubelets.stall(stalled);
        JsonNode held =
                api.post(PODS, PluginUnderTest.BIREN.pod("held").unscheduled().build());
        assertThat(newer.bind(held, stalled).join()).isEmpty();
        assertThat(Manifests.finalizers(api.get(Manifests.podPath(held)))).containsExactly(Keys.FINALIZER);

        // The second node of each plugin keeps its pods, so the older release must go by the newer one's records.
        for (PluginUnderTest plugin : PluginUnderTest.values()) {
            api.delete(PODS + "?fieldSelector=spec.nodeName=" + plugin.named(0), "{}");
        }
        submitBurst("second");
        newer.process().signal("TERM");
        patiently("the newer replica exits").until(() -> !newer.process().isAlive());
        assertThat(api.list(PODS)).flatMap(Manifests::finalizers).isEmpty();

        kubelets.resume(stalled);
        patiently("the held pod gets its card").until(() -> kubelets.given(held).isPresent());
        api.delete(Manifests.podPath(held), "{}");
    }

    private void createNodesAndQuota(BerthProcess... replicas) {
        api.post("/api/v1/namespaces/default/resourcequotas", """
                {"metadata": {"name": "memory"}, "spec": {"hard": {"limits.nvidia.com/gpumem": %d}}}
                """.formatted(
                        WITHIN_QUOTA * PluginUnderTest.NVIDIA_SHARE));
        for (PluginUnderTest plugin : PluginUnderTest.values()) {
            api.post("/api/v1/nodes", plugin.node(0, CARDS_PER_NODE).build());
            api.post("/api/v1/nodes", plugin.node(1, CARDS_PER_NODE).build());
        }
        var spare = PluginUnderTest.BIREN.node("spare", 1).build();
        spare.putObject("spec").put("unschedulable", true);
        api.post("/api/v1/nodes", spare);
        for (BerthProcess replica : replicas) {
            patiently("the replica sees the nodes")
                    .until(() -> replica.get("/metrics").body().contains(Manifests.name(spare)));
        }
    }

    private void submitBurst(String name) {
        for (int i = 0; i < BURST; i++) {
            for (PluginUnderTest plugin : PluginUnderTest.values()) {
                api.post(PODS, plugin.pod(name + "-" + i).build());
            }
        }
    }

    private void awaitFullAndTidy() {
        patiently("exactly the pods that fit run, and nothing is left over")
                .during(Duration.ofSeconds(2))
                .untilAsserted(() -> {
                    List<JsonNode> pods = api.list(PODS);
                    assertThat(pods.stream()
                                    .filter(pod -> !Manifests.nodeName(pod).isEmpty())
                                    .collect(Collectors.groupingBy(
                                            pod -> Manifests.name(pod).replaceAll("-.*", ""), Collectors.counting())))
                            .isEqualTo(FULL);
                    assertThat(pods).allSatisfy(UpgradeIT::assertTidy);
                    assertThat(api.list("/api/v1/nodes"))
                            .map(node -> Manifests.annotation(node, Keys.NODE_LOCK))
                            .containsOnly("");
                });
    }

    private static void assertTidy(JsonNode pod) {
        assertThat(Manifests.phase(pod)).isEqualTo(Manifests.nodeName(pod).isEmpty() ? "Pending" : "Running");
        assertThat(pod.path("metadata").has("deletionTimestamp")).isFalse();
        assertThat(Manifests.finalizers(pod)).isEmpty();
        assertThat(Manifests.annotation(pod, Keys.INTENT)).isEmpty();
        assertThat(Manifests.annotation(pod, Keys.BIND_PHASE)).isIn("", "success");
    }

    private ConditionFactory patiently(String what) {
        return await(what)
                .atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(250))
                .failFast(() -> assertThat(kubelets.problems()).isEmpty());
    }
}
