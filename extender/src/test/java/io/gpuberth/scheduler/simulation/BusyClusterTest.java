package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Bursts beside quotas, a slow API server and slow kubelets. The time is virtual, so the figures are exact. */
class BusyClusterTest extends Scripted {
    @ParameterizedTest
    @ValueSource(ints = {40_000, 100_000_000})
    void bindsThatAQuotaIsSureToCoverWaitOnlyForTheirOwnNodes(int quota) {
        store.create(SimulatedWorkload.quota("team", quota));
        List<String> nodes = nvidiaNodes(10, 1_000);
        List<Instance> replicas = List.of(ready(), ready());

        List<CompletableFuture<String>> binds = IntStream.range(0, 40)
                .mapToObj(i -> replicas.get(i % 2).bind(add("team", nvidia("p" + i, 1_000)), nodes.get(i / 4)))
                .toList();
        time.run(4_000);

        assertThat(binds).allSatisfy(bind -> assertThat(bind).isCompletedWithValue(""));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void atTheLimitExactlyAsManyAreBoundAsTheQuotaCovers(boolean byPercent) {
        store.create(SimulatedWorkload.quota("team", 7 * 4_000 + 3_999));
        List<String> nodes = nvidiaNodes(20, 0);
        List<Instance> replicas = List.of(ready(), ready(), ready());

        List<CompletableFuture<String>> binds = IntStream.range(0, 20)
                .mapToObj(i -> {
                    PodFixture pod = byPercent
                            ? pod("p" + i, Keys.NVIDIA, 1).limit("nvidia.com/gpumem-percentage", 25)
                            : nvidia("p" + i, 4_000);
                    return replicas.get(i % 3).bind(add("team", pod), nodes.get(i));
                })
                .toList();

        List<String> outcomes = binds.stream().map(this::outcome).toList();
        assertThat(outcomes).filteredOn(String::isEmpty).hasSize(7);
        assertThat(outcomes).filteredOn(error -> error.contains("quota")).hasSize(13);
    }

    @Test
    void everyPodBehindAFullQuotaIsWokenWhenItIsRaised() {
        List<String> nodes = nvidiaNodes(30, 0);
        JsonNode quota = store.create(SimulatedWorkload.quota("team", 0));
        Instance replica = ready();
        List<JsonNode> pods = IntStream.range(0, 600)
                .mapToObj(i -> add("team", nvidia("p" + i, 1_000 + i)))
                .toList();
        time.run(3_000);
        pods.forEach(
                pod -> assertThat(replica.filter(pod, nodes).path("NodeNames")).isEmpty());
        time.run(1_000);
        assertThat(replica.repairs).isEmpty();

        store.cluster.put(((ObjectNode) quota.deepCopy())
                .set("spec", SimulatedWorkload.quota("team", 1_299).get("spec")));
        time.run(5_000);

        assertThat(pods.stream()
                        .filter(pod -> !annotation(pod, PodRequeuer.TOUCH).isEmpty()))
                .containsExactlyElementsOf(pods.subList(0, 300));
    }

    @ParameterizedTest
    @CsvSource({"1000, 80", "3000, 24"})
    void aSlowApiServerFinishesTheOldestBindsAndGetsNoRequestForTheRest(int latency, int least) {
        List<String> nodes = nvidiaNodes(200, 0);
        Instance replica = ready();
        List<JsonNode> pods =
                nodes.stream().map(node -> add(nvidia(node, 1_000))).toList();
        time.run(2_000);
        replica.connection.setLatency(latency);

        List<CompletableFuture<String>> binds = pods.stream()
                .map(pod -> replica.bind(pod, Store.ref(pod).name()))
                .toList();
        time.run(World.SCHEDULER_TIMEOUT);

        int bound = (int) binds.stream().filter(bind -> bind.join().isEmpty()).count();
        assertThat(bound).isBetween(least, 199);
        assertThat(binds.subList(0, bound)).allSatisfy(bind -> assertThat(bind).isCompletedWithValue(""));
        // At most one round of binds began too late.
        assertThat(pods.subList(bound + 24, pods.size()))
                .allSatisfy(pod -> assertThat(now(pod)).isEqualTo(pod));
    }

    @Test
    void aNamespaceWhoseWritesHangDoesNotHoldUpAnother() {
        List<String> nodes = nvidiaNodes(41, 0);
        Instance replica = ready();
        replica.connection.setLatency(9_000);
        List<CompletableFuture<String>> hanging = nodes.subList(1, 41).stream()
                .map(node -> replica.bind(add("hanging", nvidia(node, 1_000)), node))
                .toList();
        time.run(500);
        replica.connection.setLatency(0);

        CompletableFuture<String> other = replica.bind(add(nvidia("other", 1_000)), nodes.get(0));
        time.run(500);

        assertThat(other).isCompletedWithValue("");
        assertThat(hanging).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void aFreshReplicaSpreadsABurstOverSlowKubeletsSoThatNoBindFails() {
        List<String> nodes = nvidiaNodes(10, 2_000);
        Instance replica = ready();

        List<CompletableFuture<String>> binds = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            JsonNode pod = add(nvidia("p" + i, 100));
            binds.add(replica.bind(pod, replica.favourite(pod, nodes)));
            time.run(5);
        }

        assertThat(binds.stream().map(this::outcome)).containsOnly("");
    }

    @Test
    void aPodOfManyContainersIsNoStall() {
        world.addNode(NodeFixture.biren("n", 5, 4));
        world.kubelet("n").setLag(13_000);
        PodFixture wide = pod("wide", Keys.BIREN_QUARTER, 1);
        IntStream.range(1, 16).forEach(i -> wide.container("c" + i).limit(Keys.BIREN_QUARTER, 1));
        Instance replica = ready();
        assertThat(outcome(replica.bind(add(wide), "n"))).isEmpty();

        assertThat(outcome(replica.bind(add(pod("next", Keys.BIREN_QUARTER, 1)), "n")))
                .isEmpty();
    }

    private List<String> nvidiaNodes(int count, int kubeletLag) {
        List<String> names = IntStream.range(0, count).mapToObj(i -> "n" + i).toList();
        for (String name : names) {
            world.addNode(NodeFixture.nvidia(name, 8, 16_000));
            world.kubelet(name).setLag(kubeletLag);
        }
        return names;
    }
}
