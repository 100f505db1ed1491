package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Limits;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class BindTest extends Scripted {
    @Test
    void aPausedBindIsFencedAfterTwoSecondsAndCannotTakeTheCardWhenItResumes() {
        world.addNode(NodeFixture.gpushare("n", 1, 16));
        JsonNode first = add(pod("first", Keys.GPU_MEM, 10));
        JsonNode second = add(pod("second", Keys.GPU_MEM, 10));
        Instance paused = ready();
        Instance other = ready();
        paused.connection.before("bind Pod", () -> paused.connection.delayNext(5_000));
        CompletableFuture<String> slow = paused.bind(first, "n");
        time.run(100);

        CompletableFuture<String> quick = other.bind(second, "n");
        time.run(1_900);
        assertThat(quick).isNotDone();
        time.run(400);

        assertThat(quick).isCompletedWithValue("");
        assertThat(other.repairs).containsExactly(Telemetry.Repair.FENCED_INTENT);
        assertThat(outcome(slow)).contains("not enough free memory");
        assertThat(nodeOf(first)).isEmpty();
        assertThat(annotation(first, Keys.INTENT)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"get Node", "get Pod", "patch Node"})
    void aFencedBindCannotReplaceItsRivalsLock(String delayedRequest) {
        JsonNode node = world.addNode(NodeFixture.biren("n", 2));
        world.kubelet("n").setLag(4_000);
        JsonNode first = add(pod("first", Keys.BIREN, 1));
        JsonNode second = add(pod("second", Keys.BIREN, 1));
        Instance paused = ready();
        Instance other = ready();
        paused.connection.before(delayedRequest, () -> paused.connection.delayNext(3_000));
        CompletableFuture<String> slow = paused.bind(first, "n");
        time.run(100);

        assertThat(outcome(other.bind(second, "n"))).isEmpty();
        time.run(2_000);

        assertThat(annotation(node, Keys.NODE_LOCK)).endsWith(",default,second");
        assertThat(outcome(slow)).isEmpty();
    }

    @Test
    void twoBindsOfOnePodToOneNodeBothSucceed() {
        world.addNode(NodeFixture.biren("n", 1));
        JsonNode pod = add(pod("p", Keys.BIREN, 1));
        Instance one = ready();
        Instance other = ready();

        List<CompletableFuture<String>> calls = List.of(one.bind(pod, "n"), other.bind(pod, "n"), one.bind(pod, "n"));
        time.run(1_000);

        assertThat(calls).allSatisfy(call -> assertThat(call).isCompletedWithValue(""));
        assertThat(nodeOf(pod)).isEqualTo("n");
        assertThat(unsettled()).isEmpty();
    }

    @Test
    void ofTwoBindsOfOnePodToTwoNodesTheLaterWins() {
        world.addNode(NodeFixture.biren("a", 1));
        world.addNode(NodeFixture.biren("b", 1));
        JsonNode pod = add(pod("p", Keys.BIREN, 1));
        Instance one = ready();
        Instance other = ready();
        one.connection.before("bind Pod", () -> one.connection.delayNext(500));
        CompletableFuture<String> earlier = one.bind(pod, "a");
        time.run(100);

        assertThat(outcome(other.bind(pod, "b"))).isEmpty();
        assertThat(outcome(earlier)).endsWith("is already bound to node b");
        time.run(10_000);
        assertThat(unsettled()).isEmpty();
    }

    @Test
    void aBurstBehindASlowKubeletHasNoFailedAttemptAndNoFence() {
        world.addNode(NodeFixture.biren("n", 8));
        world.kubelet("n").setLag(2_500);
        List<Instance> replicas = List.of(ready(), ready(), ready());

        List<CompletableFuture<String>> calls = IntStream.range(0, 8)
                .mapToObj(i -> replicas.get(i % 3).bind(add(pod("p" + i, Keys.BIREN, 1)), "n"))
                .toList();

        assertThat(calls.stream().map(this::outcome)).containsOnly("");
        assertThat(replicas).allSatisfy(replica -> assertThat(replica.repairs).isEmpty());
    }

    @Test
    void aStalledKubeletDelaysOnlyItsOwnNode() {
        world.addNode(NodeFixture.biren("stalled", 4));
        world.addNode(NodeFixture.biren("well", 4));
        world.kubelet("stalled").setLag(600_000);
        Instance replica = ready();
        assertThat(outcome(replica.bind(add(pod("stuck", Keys.BIREN, 1)), "stalled")))
                .isEmpty();
        JsonNode behind = add(pod("behind", Keys.BIREN, 1));

        CompletableFuture<String> waiting = replica.bind(behind, "stalled");
        CompletableFuture<String> elsewhere = replica.bind(add(pod("elsewhere", Keys.BIREN, 1)), "well");
        time.run(100);

        assertThat(elsewhere).isCompletedWithValue("");
        assertThat(outcome(waiting)).contains("kubelet has not taken up");
        assertThat(refusal(replica, behind, "stalled")).contains("kubelet has not taken up");
    }

    @Test
    void aDeadBindBehindAStalledKubeletDoesNotHoldUpItsQuota() {
        store.create(SimulatedWorkload.quota("team", 16_000));
        world.addNode(NodeFixture.nvidia("stalled", 1, 16_000));
        world.addNode(NodeFixture.nvidia("well", 1, 16_000));
        world.kubelet("stalled").setLag(600_000);
        Instance dying = ready();
        Instance other = ready();
        assertThat(outcome(dying.bind(add(nvidia("stuck", 1_000)), "stalled"))).isEmpty();
        CompletableFuture<String> dead = dying.bind(add("team", nvidia("behind", 1_000)), "stalled");
        time.run(100);
        dying.loop.kill();

        CompletableFuture<String> elsewhere = other.bind(add("team", nvidia("elsewhere", 1_000)), "well");
        time.run(13_000);

        assertThat(elsewhere).isCompletedWithValue("");
        assertThat(dead).isNotDone();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void quotaCountsAPodWhoseNodeOrCardsThisReplicaHasNotHeardOf(boolean nodeKnown) {
        store.create(SimulatedWorkload.quota("team", 16_000));
        world.addNode(NodeFixture.nvidia("old", 1, 16_000));
        JsonNode bare = nodeKnown ? world.addNode(NodeFixture.plain("new")) : null;
        Instance behind = ready();
        Instance current = ready();
        behind.connection.lag(WatchSource.NODES, 5_000);
        Optional.ofNullable(bare).ifPresent(store::delete);
        world.addNode(NodeFixture.nvidia("new", 1, 16_000));
        time.run(100);
        assertThat(outcome(current.bind(add("team", nvidia("first", 10_000)), "new")))
                .isEmpty();

        assertThat(outcome(behind.bind(add("team", nvidia("second", 10_000)), "old")))
                .contains("quota");
        assertThat(outcome(behind.bind(add("team", nvidia("third", 6_000)), "old")))
                .isEmpty();
    }

    @Test
    void throttledRequestsAreRepeatedWithinTheCall() {
        world.addNode(NodeFixture.biren("n", 1));
        JsonNode pod = add(pod("p", Keys.BIREN, 1));
        Instance replica = ready();
        replica.connection.refuseNext(3, 429);
        replica.connection.before("patch Node", () -> replica.connection.refuseNext(3, 429));
        replica.connection.before("bind Pod", () -> replica.connection.refuseNext(3, 429));

        assertThat(outcome(replica.bind(pod, "n"))).isEmpty();
        assertThat(nodeOf(pod)).isEqualTo("n");
    }

    @Test
    void aStaleReplicaSaysSoAndBindsNothingUntilItHasListedAgain() {
        world.addNode(NodeFixture.biren("n", 1));
        JsonNode pod = add(pod("p", Keys.BIREN, 1));
        Instance replica = ready();
        replica.connection.feed(WatchSource.PODS).cut();
        time.run(31_000);

        assertThat(refusal(replica, pod, "n")).contains("the view is stale");
        assertThat(outcome(replica.bind(pod, "n"))).contains("the view is stale");
        assertThat(now(pod)).isEqualTo(pod);

        replica.connection.feed(WatchSource.PODS).listAgain();
        time.run(100);
        assertThat(outcome(replica.bind(pod, "n"))).isEmpty();
    }

    @Test
    void drainingFinishesWhatItCanWithdrawsTheRestAndTakesNoMore() {
        world.addNode(NodeFixture.biren("n", 4));
        world.kubelet("n").setLag(2_000);
        Instance replica = ready();
        List<JsonNode> pods = IntStream.range(0, 4)
                .mapToObj(i -> add(pod("p" + i, Keys.BIREN, 1)))
                .toList();
        List<CompletableFuture<String>> calls = new ArrayList<>();
        for (JsonNode pod : pods.subList(0, 3)) {
            calls.add(replica.bind(pod, "n"));
            time.run(50);
        }

        CompletableFuture<?> drained = replica.replica.binder().drain(Duration.ofSeconds(3));
        calls.add(replica.bind(pods.get(3), "n"));
        time.run(2_900);
        assertThat(drained).isNotDone();
        time.run(1_200);

        assertThat(drained).isDone();
        String stopping = "this replica is shutting down";
        assertThat(calls.stream().map(this::outcome)).containsExactly("", "", stopping, stopping);
        assertThat(pods)
                .allSatisfy(pod -> assertThat(annotation(pod, Keys.INTENT)).isEmpty());
    }

    @Test
    void oneBindPastTheLimitIsRefusedAtOnceAndThePlacesComeBack() {
        world.addNode(NodeFixture.biren("n", 1));
        JsonNode gone = add(pod("gone", Keys.BIREN, 1));
        store.delete(gone);
        JsonNode pod = add(pod("p", Keys.BIREN, 1));
        Instance replica = ready();
        List<CompletableFuture<String>> calls = Stream.generate(() -> replica.bind(gone, "n"))
                .limit(Limits.BINDS_IN_FLIGHT)
                .toList();

        assertThat(replica.bind(pod, "n")).isCompletedWithValue("over the limit of 10000 binds in flight");
        assertThat(calls.stream().map(this::outcome)).containsOnly("status 404");
        assertThat(outcome(replica.bind(pod, "n"))).isEmpty();
    }
}
