package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.GroupMembership;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ScopeTest extends Scripted {
    private JsonNode theirs;
    private Instance replica;

    @BeforeEach
    void oneNodeEach() {
        world.options = Wiring.replicaOptions(
                Settings.load(Map.of("node-selector", "pool=trial", "webhook-schedulers", "berth"), Map.of()));
        world.addNode(NodeFixture.nvidia("ours", 1, 16_000).label("pool", "trial"));
        theirs = store.create(NodeFixture.nvidia("theirs", 2, 16_000)
                .annotate("hami.io/mutex.lock", "2020-01-01T00:00:00Z,default,gone")
                .annotate("hami.io/device-cordon", "no-such-card")
                .build());
        replica = ready();
    }

    @Test
    void nothingOfTheOtherSchedulersIsWrittenToOrReportedOn() {
        JsonNode running = placedByHami("running", 4_000);
        JsonNode waiting = add(nvidia("waiting", 1_000)
                .annotate("nvidia.com/vgpu-mode", "mig")
                .spec("schedulerName", "hami-scheduler"));

        time.run(60_000);

        assertThat(List.of(now(theirs), now(running), now(waiting))).containsExactly(theirs, running, waiting);
        assertThat(store.cluster.events()).isEmpty();
    }

    @Test
    void noRoomIsMadeForAGroupOfTheOtherScheduler() {
        assertThat(outcome(replica.bind(add(nvidia("low", 10_000)), "ours"))).isEmpty();
        List<JsonNode> members = Stream.of("one", "two")
                .map(name -> add(nvidia(name, 8_000)
                        .spec("schedulerName", "hami-scheduler")
                        .spec("priority", 100)
                        .annotate(GroupMembership.NAME, "g")
                        .annotate(GroupMembership.SIZE, "2")))
                .toList();
        members.forEach(pod -> markUnschedulable(pod, "NodeUnfitPod"));

        time.run(30_000);

        assertThat(members).extracting(pod -> annotation(pod, RoomPlan.KEY)).containsOnly("");
    }

    @Test
    void filterAndBindRefuseTheOtherNodes() {
        JsonNode pod = add(nvidia("p", 1_000).spec("schedulerName", "berth"));

        assertThat(passing(replica, pod, "ours", "theirs")).containsExactly("ours");
        assertThat(refusal(replica, pod, "theirs")).contains("outside Berth's node-selector");
        assertThat(outcome(replica.bind(pod, "theirs"))).contains("outside Berth's node-selector");
        assertThat(List.of(now(theirs), now(pod))).containsExactly(theirs, pod);
    }

    @Test
    void aNodeThatLeavesDuringABindIsNotLocked() {
        JsonNode pod = add(nvidia("p", 1_000));
        JsonNode ours = store.node("ours").orElseThrow();
        replica.connection.before(
                "get Node",
                () -> store.edit(
                        ours, node -> node.withObject("/metadata/labels").remove("pool")));

        assertThat(outcome(replica.bind(pod, "ours"))).contains("outside Berth's node-selector");
        assertThat(annotation(ours, "hami.io/mutex.lock")).isEmpty();
    }

    @Test
    void aNodeThatJoinsBringsItsPodsAndWakesThoseThatWait() {
        placedByHami("running", 16_000);
        JsonNode pod = add(PodFixture.pod("p", Keys.NVIDIA, 2));
        JsonNode small = add(nvidia("small", 1_000));
        time.run(100);
        assertThat(passing(replica, small, "theirs")).isEmpty();

        store.edit(theirs, node -> node.withObject("/metadata/labels").put("pool", "trial"));
        time.run(2_000);

        assertThat(annotation(small, PodRequeuer.TOUCH)).isNotEmpty();
        assertThat(refusal(replica, pod, "theirs")).contains("Berth: ").doesNotContain("outside");
    }

    @Test
    void podsOnTheOtherNodesCountAgainstTheQuota() {
        apply(
                "{kind: ResourceQuota, metadata: {name: q, namespace: default}, spec: {hard: {limits.nvidia.com/gpumem: 5000}}}");
        placedByHami("running", 4_000);
        JsonNode pod = add(nvidia("p", 2_000));
        time.run(100);

        assertThat(refusal(replica, pod, "ours")).contains("quota");
    }

    private JsonNode placedByHami(String name, int mebibytes) {
        ObjectNode pod = nvidia(name, mebibytes)
                .spec("nodeName", "theirs")
                .annotate("hami.io/vgpu-devices-allocated", "GPU-theirs-0,NVIDIA," + mebibytes + ",0:;")
                .build();
        pod.putObject("status").put("phase", "Running");
        return store.create(pod);
    }
}
