package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class PodRequeuerTest extends Scripted {
    private JsonNode tenant;
    private JsonNode pod;
    private Instance replica;

    @BeforeEach
    void aPodIsRefusedByAFullNodeAndWasNotOfferedAnEmptyOne() {
        world.addNode(NodeFixture.gpushare("full", 1, 16));
        world.addNode(NodeFixture.gpushare("not-offered", 1, 16));
        tenant = running(placedByGpushare("tenant", "full", 0, 10));
        pod = add(pod("p", Keys.GPU_MEM, 10));
        replica = ready();
        assertThat(refusal(replica, pod, "full")).contains("not enough free memory");
        time.run(5_000);
    }

    @Test
    void roomOnANodeThatTheSchedulerRuledOutWakesNothing() {
        running(placedByGpushare("small", "not-offered", 0, 1));
        time.run(5_000);

        assertThat(now(pod)).isEqualTo(pod);
    }

    @Test
    void roomOnANodeThatRefusedItWakesItOnce() {
        store.delete(tenant);
        time.run(1_000);
        assertThat(annotation(pod, PodRequeuer.TOUCH)).isNotEmpty();

        running(placedByGpushare("small", "full", 0, 1));
        time.run(20_000);
        assertThat(replica.repairs).containsExactly(Telemetry.Repair.WOKEN_POD);
    }

    @Test
    void aNewNodeWakesIt() {
        world.addNode(NodeFixture.gpushare("new", 1, 16));
        time.run(1_000);

        assertThat(annotation(pod, PodRequeuer.TOUCH)).isNotEmpty();
    }

    @Test
    void aPodWithAnIntentIsLeftAlone() {
        store.annotatePod("default", "p", Map.of(Keys.INTENT, "not-offered," + Store.uid(pod) + ",v1-1"));
        store.delete(tenant);
        time.run(5_000);

        assertThat(annotation(pod, PodRequeuer.TOUCH)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"Berth: not enough free memory, true", "Insufficient cpu, false"})
    void afterARestartAnyNodeWakesAPodThatBerthRefused(String condition, boolean woken) {
        replica.loop.kill();
        store.edit(
                pod,
                it -> it.withObjectProperty("status")
                        .putArray("conditions")
                        .addObject()
                        .put("reason", "Unschedulable")
                        .put("message", "0/2 nodes are available: 1 " + condition));
        Instance restarted = ready();
        time.run(20_000);

        assertThat(restarted.repairs).hasSize(woken ? 1 : 0);
        assertThat(annotation(pod, PodRequeuer.TOUCH).isEmpty()).isNotEqualTo(woken);
    }
}
