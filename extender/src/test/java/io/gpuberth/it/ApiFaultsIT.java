package io.gpuberth.it;

import static io.gpuberth.testkit.Keys.GPU_MEM;
import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.ApiProxy;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Whatever happens between a replica and the API server, the replica ends with the view of a fresh start. */
class ApiFaultsIT {
    @RegisterExtension
    final Lab lab = Lab.withoutScheduler();

    private ApiProxy proxy;

    @BeforeEach
    void fillTheFirstCard() {
        proxy = lab.own(new ApiProxy(lab.plane()));
        lab.add(NodeFixture.gpushare("n", 2, 16));
        lab.run(placedByGpushare("old", "n", 0, 12));
    }

    @Test
    void beforeTheFirstSyncAReplicaIsAliveButAnswersNoVerb() {
        ApiProxy.Rule pods = proxy.hold("GET /api/v1/pods");
        BerthProcess replica = launch();
        JsonNode pod = lab.submit(pod("a", GPU_MEM, 12));
        lab.patiently("the replica waits for the pods")
                .until(() -> pods.matches() > 0 && replica.status("/healthz") == 200);

        assertThat(replica.status("/readyz")).isEqualTo(503);
        assertThat(replica.filter(pod, "n").path("Error").stringValue("")).isNotEmpty();
        assertThat(replica.bind(pod, "n").join()).isNotEmpty();

        pods.lift();
        assertThat(replica.awaitReady().bind(pod, "n").join()).isEmpty();
        assertThat(lab.running("a")).containsOnly("1");
    }

    @Test
    void throttledListsWatchesAndWritesAreRetried() {
        var rules = List.of(
                proxy.throttle("GET /api/v1/nodes(?!.*watch=)", 1),
                proxy.throttle("GET /api/v1/pods.*" + ApiProxy.WATCH, 1),
                proxy.throttle("PATCH .*/pods/a", 1),
                proxy.throttle("POST .*/binding", 1));
        BerthProcess replica = launch().awaitReady();

        assertThat(replica.bind(lab.submit(pod("a", GPU_MEM, 12)), "n").join()).isEmpty();

        assertThat(lab.running("a")).containsOnly("1");
        assertThat(rules).allSatisfy(rule -> assertThat(rule.matches()).isGreaterThan(1));
    }

    @Test
    void aStaleReplicaSaysSoAndBindsNothing() {
        BerthProcess replica = launch("--stale-after=15s").awaitReady();
        ApiProxy.Rule watches = proxy.hold(ApiProxy.WATCH);
        proxy.cut();
        JsonNode pod = lab.submit(pod("a", GPU_MEM, 12));

        lab.patiently("the replica is stale").until(() -> replica.status("/readyz") == 503);
        assertThat(replica.bind(pod, "n").join()).isNotEmpty();
        assertThat(Manifests.nodeName(lab.get("a"))).isEmpty();

        watches.lift();
        assertThat(replica.awaitReady().bind(pod, "n").join()).isEmpty();
        assertThat(lab.running("a")).containsOnly("1");
    }

    @Test
    void aCommandWaitsOutAThrottle() {
        var rules = List.of(proxy.throttle("GET /api/v1/pods", 2), proxy.throttle("GET /api/v1/configmaps", 1));

        assertThat(BerthProcess.run(
                        "inspect", "n", "--kubeconfig", proxy.kubeconfig().toString()))
                .contains("old");

        assertThat(rules).allSatisfy(rule -> assertThat(rule.matches()).isGreaterThan(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{\"type\":\"ERROR\",\"object\":{\"code\":410}}"})
    void watchesThatEndAtOnceMakeAReplicaUnreadyAndIdleOnesDoNot(String reply) {
        BerthProcess idle = lab.own(BerthProcess.launch(lab.plane().kubeconfig(), "--stale-after=15s"))
                .awaitReady();
        BerthProcess replica =
                launch("--stale-after=15s", "--audit-interval=2s").awaitReady();
        ApiProxy.Rule watches = proxy.answer("GET /api/v1/pods.*" + ApiProxy.WATCH, reply);
        proxy.cut();

        lab.patiently("the replica is stale").until(() -> replica.status("/readyz") == 503);
        assertThat(watches.matches()).isBetween(2, 20);
        assertThat(idle.isReady()).isTrue();

        watches.lift();
        assertThat(replica.awaitReady()
                        .bind(lab.submit(pod("a", GPU_MEM, 12)), "n")
                        .join())
                .isEmpty();
        assertThat(lab.running("a")).containsOnly("1");
    }

    /** A restarted API server has no history, so it answers the watch of the replica that was cut off with 410 Gone. */
    @Test
    void afterARestartAndAnExpiredWatchAPodMadeAgainIsOnItsNewCard() {
        BerthProcess cutOff = launch().awaitReady();
        ApiProxy.Rule reads = proxy.hold("GET ");
        proxy.cut();
        lab.deleteAtOnce("old");
        lab.run(placedByGpushare("old", "n", 1, 12));
        lab.plane().stopApiServer();
        lab.plane().startApiServer();
        reads.lift();

        JsonNode onFirst = lab.probe(pod("probe", GPU_MEM, 12).annotate("gpuberth.io/use-devices", "0"));
        JsonNode onSecond = lab.probe(pod("probe", GPU_MEM, 12).annotate("gpuberth.io/use-devices", "1"));
        for (BerthProcess replica : List.of(cutOff, lab.berth())) {
            lab.patiently("the view is right").until(() -> replica.fits(onFirst, "n") && !replica.fits(onSecond, "n"));
        }
        assertThat(cutOff.bind(lab.submit(pod("a", GPU_MEM, 12)), "n").join()).isEmpty();
        assertThat(lab.running("a")).containsOnly("0");
        lab.patiently("the other replica's watch is back")
                .until(() -> lab.berth().isReady() && !lab.berth().fits(onFirst, "n"));
    }

    private BerthProcess launch(String... flags) {
        return lab.own(BerthProcess.launch(proxy.kubeconfig(), flags));
    }
}
