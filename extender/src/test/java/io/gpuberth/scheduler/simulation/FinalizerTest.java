package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class FinalizerTest extends Scripted {
    private JsonNode node;
    private Instance replica;

    @BeforeEach
    void aNodeWithEveryPlugin() {
        node = world.addNode(NodeFixture.nvidia("n", 2, 16_000)
                .resource(Keys.BIREN, 2)
                .annotate(Keys.BIREN_REGISTER, NodeFixture.birenRegister(2, 1, 0)));
        world.addNode(NodeFixture.gpushare("g", 2, 16));
        replica = ready();
    }

    @ParameterizedTest
    @ValueSource(strings = {Keys.BIREN, Keys.NVIDIA, Keys.GPU_MEM})
    void aPodDeletedInItsHandOffStaysUntilTheKubeletHasReportedAndTheNextGetsItsOwnDevice(String resource) {
        String on = resource.equals(Keys.GPU_MEM) ? "g" : "n";
        world.kubelet(on).setLag(3_000);
        JsonNode deleted = bound(pod("deleted", resource, 1), on);
        world.kubelet(on).forceDelete(deleted);
        JsonNode next = add(pod("next", resource, 1));
        CompletableFuture<String> bind = replica.bind(next, on);

        time.run(2_500);
        assertThat(store.current(deleted)).isPresent();
        assertThat(bind).isNotDone();

        assertThat(outcome(bind)).isEmpty();
        time.run(10_000);
        assertThat(store.current(deleted)).isEmpty();
        assertThat(Store.phase(now(next))).isEqualTo("Running");
        assertThat(unsettled()).isEmpty();
    }

    @Test
    void aPodThatVanishesForLackOfTheFinalizerStillHoldsUpTheNextForAWhile() {
        world.kubelet("g").setLag(3_000);
        JsonNode deleted = bound(pod("deleted", Keys.GPU_MEM, 10), "g");
        store.edit(deleted, it -> it.withObjectProperty("metadata").remove("finalizers"));
        world.kubelet("g").forceDelete(deleted);
        JsonNode next = add(pod("next", Keys.GPU_MEM, 10));

        assertThat(outcome(replica.bind(next, "g"))).isEmpty();
        time.run(5_000);
        assertThat(Store.phase(now(next))).isEqualTo("Running");
    }

    @Test
    void aSilentKubeletHoldsADeletedPodForAMinute() {
        JsonNode pod = stuck();
        time.run(120_000);
        store.forceDelete(pod);

        time.run(59_000);
        assertThat(store.current(pod)).isPresent();
        time.run(3_000);
        assertThat(store.current(pod)).isEmpty();
    }

    @Test
    void aPluginThatMaySearchForMinutesHoldsADeletedPodForFive() {
        world.addNode(NodeFixture.biren("quarters", 8, 4));
        world.kubelet("quarters").setLag(600_000);
        time.run(100);
        JsonNode pod = bound(pod("p", Keys.BIREN_QUARTER, 1), "quarters");
        store.forceDelete(pod);

        time.run(299_000);
        assertThat(store.current(pod)).isPresent();
        time.run(3_000);
        assertThat(store.current(pod)).isEmpty();
    }

    @Test
    void aStoppingReplicaLeavesAnothersBurstItsFinalizers() {
        world.addNode(NodeFixture.biren("b", 8));
        world.kubelet("b").setLag(3_000);
        Instance standby = ready();
        List<JsonNode> pods = IntStream.range(0, 8)
                .mapToObj(i -> add(pod("p" + i, Keys.BIREN, 1)))
                .toList();
        List<CompletableFuture<String>> binds =
                pods.stream().map(pod -> replica.bind(pod, "b")).toList();
        time.run(500);

        CompletableFuture<?> drained = standby.replica.drain(Duration.ofSeconds(15));
        for (int step = 0; step < 250; step++) {
            time.run(100);
            assertThat(store.pendingPods("b"))
                    .allMatch(pod ->
                            Store.hasFinalizers(pod) || pod.path("status").has("startTime"));
        }
        assertThat(drained).isDone();
        assertThat(binds.stream().map(this::outcome)).containsOnly("");
    }

    @Test
    void anIntentThatLandsAfterItsBindWasCutShortIsUndoneToo() {
        JsonNode pod = add(pod("p", Keys.BIREN, 1));
        time.run(100);
        replica.connection.delayNext(600);
        CompletableFuture<String> bind = replica.bind(pod, "n");
        time.run(100);

        CompletableFuture<?> drained = replica.replica.drain(Duration.ZERO).thenRun(replica.loop::kill);
        time.run(3_000);

        assertThat(drained).isDone();
        assertThat(outcome(bind)).contains("shutting down");
        assertThat(Store.hasFinalizers(now(pod))).isFalse();
    }

    @Test
    void aNodeThatIsGoneHoldsNoPod() {
        JsonNode pod = stuck();
        store.delete(node);
        store.forceDelete(pod);

        time.run(8_000);
        assertThat(store.current(pod)).isEmpty();
    }

    @Test
    void aNodeThatRegistersAgainAtOnceStillFindsItsPod() {
        JsonNode pod = stuck();
        store.delete(node);
        store.forceDelete(pod);
        time.run(3_000);
        world.addNode(NodeFixture.biren("n", 2));

        time.run(20_000);
        assertThat(store.current(pod)).isPresent();
    }

    @Test
    void aNodeThatAReplicaHasNotHeardOfIsNotGone() {
        ready().connection.lag(WatchSource.NODES, 20_000);
        world.addNode(NodeFixture.biren("new", 1));
        world.kubelet("new").setLag(600_000);
        time.run(100);
        JsonNode pod = bound(pod("p", Keys.BIREN, 1), "new");
        store.forceDelete(pod);

        time.run(10_000);
        assertThat(store.current(pod)).isPresent();
    }

    @Test
    void aFreshReplicaReleasesAPodThatFailedWhileNoneRanAndKeepsOthersFinalizers() {
        JsonNode pod = stuck();
        replica.loop.kill();
        store.edit(pod, it -> {
            it.withObjectProperty("status").put("phase", "Failed");
            it.withArray("/metadata/finalizers").add("example.com/theirs");
        });

        ready();
        assertThat(now(pod).at("/metadata/finalizers").valueStream().map(JsonNode::asString))
                .containsExactly("example.com/theirs");
    }

    @Test
    void aRefusedBindLeavesNone() {
        JsonNode pod = add(pod("p", Keys.BIREN, 3));

        assertThat(outcome(replica.bind(pod, "n"))).contains("too few");
        assertThat(Store.hasFinalizers(now(pod))).isFalse();
    }

    @Test
    void oneThatCameWithACopiedManifestIsRemoved() {
        ObjectNode copy = pod("p", "cpu", 1).build();
        copy.withArray("/metadata/finalizers").add(PodFacts.FINALIZER);
        JsonNode pod = store.create(copy);

        time.run(100);
        assertThat(Store.hasFinalizers(now(pod))).isFalse();
    }

    @Test
    void aPluginThatCannotConfusePodsNeedsNone() {
        world.addNode(NodeFixture.gpushare("one-card", 1, 16));
        world.kubelet("one-card").setLag(600_000);
        time.run(100);

        assertThat(Store.hasFinalizers(now(bound(pod("p", Keys.GPU_MEM, 1), "one-card"))))
                .isFalse();
    }

    @Test
    void aStoppingReplicaWaitsForTheHandOffsAndThenLeavesNone() {
        JsonNode pod = stuck();
        CompletableFuture<?> drained = replica.replica.drain(Duration.ofSeconds(15));

        time.run(9_000);
        assertThat(Store.hasFinalizers(now(pod))).isTrue();
        assertThat(drained).isNotDone();
        time.run(1_500);
        assertThat(Store.hasFinalizers(now(pod))).isFalse();
        assertThat(drained).isDone();
    }

    @ParameterizedTest
    @ValueSource(strings = {Keys.INTENT, PodFacts.FINALIZER, Keys.NODE_LOCK})
    void aBindEndsAndSaysWhyWhenAWebhookDropsWhatItWrote(String dropped) {
        replica.connection.mutate(patch -> {
            if (dropped.equals(PodFacts.FINALIZER) && patch.finalizer() == MetadataPatch.FinalizerChange.ADD) {
                return MetadataPatch.of(patch.target(), patch.uid()).annotate(patch.annotations());
            }
            return patch.annotations().containsKey(dropped) ? patch.annotate(Map.of()) : patch;
        });
        JsonNode pod = add(pod("p", Keys.BIREN, 1));

        assertThat(outcome(replica.bind(pod, "n"))).contains("webhook", dropped);
        time.run(100);
        assertThat(nodeOf(pod)).isEmpty();
        assertThat(annotation(pod, Keys.INTENT)).isEmpty();
        assertThat(Store.hasFinalizers(now(pod))).isFalse();
    }

    private JsonNode stuck() {
        world.kubelet("n").setLag(600_000);
        return bound(pod("stuck", Keys.BIREN, 1), "n");
    }

    private JsonNode bound(PodFixture fixture, String on) {
        JsonNode pod = add(fixture);
        assertThat(outcome(replica.bind(pod, on))).isEmpty();
        return pod;
    }
}
