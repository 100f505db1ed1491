package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.model.Load;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Each way in which the books could drift ends in the view of a fresh start. */
class RepairTest extends Scripted {
    private JsonNode node;
    private JsonNode tenant;
    private Instance replica;

    @BeforeEach
    void aNodeWithOneTenant() {
        node = world.addNode(NodeFixture.gpushare("n", 3, 16));
        tenant = running(placedByGpushare("tenant", "n", 0, 10));
        replica = ready();
    }

    @Test
    void theAuditOfATrueViewCountsNothing() {
        time.run(World.AUDIT_INTERVAL);
        store.delete(tenant);
        running(placedByGpushare("during", "n", 1, 4));
        time.run(5_000);

        assertThat(replica.audits).isPositive();
        assertThat(replica.auditDifferences).isZero();
    }

    @Test
    void theAuditCountsEachLostEventAndListsAgain() {
        replica.connection.feed(WatchSource.PODS).loseNext(2);
        store.delete(tenant);
        running(placedByGpushare("unseen", "n", 1, 4));
        time.run(World.AUDIT_INTERVAL - 1_000);
        assertThat(used()).containsExactly(10L, 0L, 0L);
        assertThat(unsettled()).get().asString().contains("differs from a fresh replica's");

        time.run(5_000);

        assertThat(replica.auditDifferences).isEqualTo(2);
        assertRepaired(0L, 4L, 0L);
    }

    @Test
    void aLateOrRepeatedEventBringsNoPodBack() {
        store.delete(tenant);
        replica.connection.feed(WatchSource.PODS).put(tenant);

        assertRepaired(0L, 0L, 0L);
    }

    @Test
    void aRepeatedDeletionSparesThePodThatWasMadeAgain() {
        store.delete(tenant);
        running(placedByGpushare("tenant", "n", 2, 6));
        replica.connection.feed(WatchSource.PODS).delete(tenant);

        assertRepaired(0L, 0L, 6L);
    }

    @Test
    void theListAfterAnExpiredWatchShowsWhatWasDeletedAndMadeAgain() {
        JsonNode other = running(placedByGpushare("other", "n", 1, 4));
        time.run(100);
        replica.connection.feed(WatchSource.PODS).cut();
        store.delete(other);
        store.delete(tenant);
        running(placedByGpushare("tenant", "n", 2, 6));
        replica.connection.feed(WatchSource.PODS).listAgain();

        assertRepaired(0L, 0L, 6L);
    }

    @Test
    void aListThatBreaksOffLeavesTheLastWholeView() {
        replica.connection.feed(WatchSource.PODS).listing();
        time.run(100);
        assertThat(used()).containsExactly(10L, 0L, 0L);

        replica.connection.feed(WatchSource.PODS).cut();
        store.delete(tenant);
        replica.connection.feed(WatchSource.PODS).listAgain();

        assertRepaired(0L, 0L, 0L);
    }

    @Test
    void aBindOutlastsARestartOfTheApiServer() {
        List<Feed> feeds = Stream.of(WatchSource.PODS, WatchSource.NODES)
                .map(replica.connection::feed)
                .toList();
        feeds.forEach(Feed::cut);
        replica.connection.refuseNext(6, ApiException.NO_REPLY);
        store.delete(tenant);
        CompletableFuture<String> bind = replica.bind(add(pod("p", Keys.GPU_MEM, 16)), "n");
        time.run(5_000);
        assertThat(bind).isNotDone();

        feeds.forEach(Feed::listAgain);

        assertThat(outcome(bind)).isEmpty();
        assertRepaired(16L, 0L, 0L);
    }

    @Test
    void aReplacedNodeHasItsNewCards() {
        store.delete(node);
        store.delete(tenant);
        world.addNode(NodeFixture.gpushare("n", 2, 24));

        assertRepaired(0L, 0L);
        assertThat(refusal(replica, add(pod("p", Keys.GPU_MEM, 24)), "n")).isEmpty();
    }

    @Test
    void aLostCardIsNoLongerOffered() {
        running(placedByGpushare("other", "n", 1, 10));
        store.edit(
                node,
                it -> it.set("status", NodeFixture.gpushare("n", 2, 16).build().get("status")));

        assertRepaired(10L, 10L);
        assertThat(refusal(replica, add(pod("p", Keys.GPU_MEM, 10)), "n")).contains("not enough free memory");
    }

    @Test
    void aCardCountThatChangesAloneClosesTheNodeUntilItHasStoodForAMinute() {
        store.delete(tenant);
        store.edit(node, it -> it.withObject("/status/capacity").put(Keys.GPU_COUNT, "2"));
        JsonNode pod = add(pod("p", Keys.GPU_MEM, 24));

        time.run(59_000);
        assertThat(refusal(replica, pod, "n")).contains("disagree");
        time.run(2_000);
        assertThat(refusal(replica, pod, "n")).isEmpty();
    }

    @Test
    void whatADeadReplicaLeftIsClearedWithNoRivalToFenceIt() {
        JsonNode biren = world.addNode(NodeFixture.biren("b", 1));
        JsonNode pod = add(pod("p", Keys.BIREN, 1));
        Instance dying = ready();
        dying.connection.before("bind Pod", dying.loop::kill);
        CompletableFuture<String> bind = dying.bind(pod, "b");
        time.run(World.SCHEDULER_TIMEOUT - 1_000);
        assertThat(bind).isNotDone();
        assertThat(annotation(pod, Keys.INTENT)).startsWith("b,");
        assertThat(annotation(biren, Keys.NODE_LOCK)).endsWith(",default,p");

        time.run(3_000);

        assertThat(annotation(pod, Keys.INTENT)).isEmpty();
        assertThat(annotation(biren, Keys.NODE_LOCK)).isEmpty();
        assertThat(replica.repairs).containsExactly(Telemetry.Repair.EXPIRED_INTENT, Telemetry.Repair.DEAD_LOCK);
    }

    @Test
    void aMixedBirenNodeServesAllItsResourcesAfterARestart() {
        JsonNode mixed = world.addNode(NodeFixture.mixedBiren("m", 1, 1, 1));
        for (String list : List.of(NodeFixture.birenRegister(1, 2, 1), NodeFixture.birenRegister(1, 4, 3))) {
            time.run(100);
            store.edit(mixed, it -> Store.annotations(it).put(Keys.BIREN_REGISTER, list));
        }
        time.run(3_000);
        replica.loop.kill();
        Instance restarted = ready();

        List<JsonNode> pods = List.of(
                add(pod("whole", Keys.BIREN, 1)),
                add(pod("halves", Keys.BIREN_HALF, 2)),
                add(pod("quarter", Keys.BIREN_QUARTER, 1)));

        assertThat(pods)
                .allSatisfy(pod -> assertThat(outcome(restarted.bind(pod, "m"))).isEmpty());
        time.run(1_000);
        assertThat(pods).allSatisfy(pod -> assertThat(Store.phase(now(pod))).isEqualTo("Running"));
    }

    @Test
    void anEditedRecordFreesNothingAndIsReported() {
        JsonNode pod = add(pod("p", Keys.GPU_MEM, 16));
        assertThat(outcome(replica.bind(pod, "n"))).isEmpty();
        time.run(1_000);
        String record = annotation(pod, Keys.RECORD).replace("\"memory\":16", "\"memory\":1");
        store.annotatePod("default", "p", Map.of(Keys.RECORD, record));
        world.addNode(NodeFixture.gpushare("other", 1, 16));
        time.run(2_000);

        JsonNode next = add(pod("next", Keys.GPU_MEM, 15));
        assertThat(used()).containsExactly(10L, 16L, 0L);
        assertThat(refusal(replica, next, "n")).isEmpty();
        assertThat(refusal(replica, next, "other")).isEmpty();
        assertThat(store.cluster.events()).extracting(Event::reason).containsExactly("UnknownDevice");
    }

    private void assertRepaired(Long... usedByCard) {
        time.run(1_000);
        assertThat(used()).containsExactly(usedByCard);
        assertThat(unsettled()).isEmpty();
    }

    private List<Long> used() {
        return replica.cache().view("n").offered().pool(Keys.GPU_MEM).loads().stream()
                .map(Load::memory)
                .toList();
    }
}
