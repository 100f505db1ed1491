package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.Event;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class FailedAdmissionTest extends Scripted {
    private static final String FAILING = "failed to admit its last";

    private Instance replica;

    @BeforeEach
    void aNodeWhosePluginIsDead() {
        world.addNode(NodeFixture.biren("n", 3, 4));
        world.kubelet("n").stopPlugins();
        replica = ready();
    }

    @Test
    void aQueueLosesOnePodForEachEverLongerPauseAndTheRestRunOnceThePluginIsBack() {
        new Scheduler(world).start();
        IntStream.range(0, 12).forEach(i -> add(quarter("p" + i)));

        time.run(9_000);
        assertThat(inPhase("Failed")).isEqualTo(1);
        time.run(20_000);
        assertThat(inPhase("Failed")).isEqualTo(2);

        world.kubelet("n").startPlugins();
        time.run(40_000);
        assertThat(inPhase("Running")).isEqualTo(10);
    }

    @Test
    void otherNodesAndAFreshReplicaKnowOfIt() {
        world.addNode(NodeFixture.biren("well", 1, 4));
        fail(quarter("first"), "n");
        JsonNode next = add(quarter("next"));
        Instance fresh = ready();

        assertThat(refusal(fresh, next, "n")).contains(FAILING);
        assertThat(outcome(fresh.bind(next, "n"))).contains(FAILING);
        assertThat(refusal(fresh, next, "well")).isEmpty();
        time.run(10_000);
        assertThat(refusal(fresh, next, "n")).isEmpty();
        assertThat(store.cluster.events()).extracting(Event::reason).containsExactly("DeviceAdmissionFailed");
    }

    @Test
    void forFiveMinutesAPodThatHasAChoiceGoesElsewhere() {
        world.addNode(NodeFixture.biren("larger", 6, 4));
        List<String> nodes = List.of("n", "larger");
        JsonNode next = add(quarter("next"));
        time.run(100);
        assertThat(replica.favourite(next, nodes)).isEqualTo("n");
        fail(quarter("first"), "n");

        time.run(300_000);
        assertThat(replica.favourite(next, nodes)).isEqualTo("larger");
        time.run(11_000);
        assertThat(replica.favourite(next, nodes)).isEqualTo("n");
    }

    @Test
    void podsThatNeverWaitForEachOtherGoOneAtATimeUntilOneIsAdmitted() {
        world.addNode(NodeFixture.gpushare("g", 1, 16));
        world.kubelet("g").stopPlugins();
        fail(pod("first", Keys.GPU_MEM, 1), "g");
        world.kubelet("g").startPlugins();
        world.kubelet("g").setLag(2_000);
        time.run(10_000);

        List<CompletableFuture<String>> binds = Stream.of(2, 3, 4)
                .map(size -> replica.bind(add(pod("p" + size, Keys.GPU_MEM, size)), "g"))
                .toList();
        time.run(1_500);
        assertThat(binds).filteredOn(CompletableFuture::isDone).hasSize(1);
        time.run(1_000);
        assertThat(binds).allSatisfy(bind -> assertThat(bind).isCompletedWithValue(""));
    }

    @Test
    void aPluginThatRegistersAgainEndsThePause() {
        fail(quarter("first"), "n");
        for (String count : List.of("0", "12")) {
            store.edit(
                    store.node("n").orElseThrow(),
                    it -> it.withObject("/status/allocatable").put(Keys.BIREN_QUARTER, count));
            time.run(100);
        }

        assertThat(refusal(replica, add(quarter("next")), "n")).isEmpty();
    }

    @Test
    void aPodThatBypassedBerthAndFailedClosesNothing() {
        JsonNode bypassing = add(quarter("bypassing")
                .spec("nodeName", "n")
                .annotate(Keys.RECORD, "{\"version\":1,\"uid\":\"original\",\"devices\":[]}"));
        time.run(1_000);

        assertThat(Store.phase(now(bypassing))).isEqualTo("Failed");
        assertThat(refusal(replica, add(quarter("next")), "n")).isEmpty();
    }

    private void fail(PodFixture fixture, String node) {
        JsonNode pod = add(fixture);
        assertThat(outcome(replica.bind(pod, node))).isEmpty();
        time.run(500);
        assertThat(Store.phase(now(pod))).isEqualTo("Failed");
    }

    private long inPhase(String phase) {
        return store.pods().stream()
                .filter(pod -> Store.phase(pod).equals(phase))
                .count();
    }

    private static PodFixture quarter(String name) {
        return pod(name, Keys.BIREN_QUARTER, 1);
    }
}
