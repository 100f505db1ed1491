package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.LabelSelector;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.upkeep.NodeMarks;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class NodeMarkerTest extends Scripted {
    private static final String BLOCK = NodeMarks.SCALE_DOWN_BLOCKS.get(0);
    private static final String TOTAL = Long.toString(NodeMarks.TOTAL);

    private final JsonNode node = world.addNode(NodeFixture.nvidia("n", 2, 8000).label("pool", "trial"));

    @Test
    void twoReplicasMarkANodeAndThenLeaveItAlone() {
        ready();
        ready();
        JsonNode marked = now(node);
        time.run(120_000);

        assertThat(total(node)).isEqualTo(TOTAL);
        assertThat(now(node)).isEqualTo(marked);
    }

    @Test
    void aZeroedTotalComesBack() {
        ready();
        time.run(5_000);

        store.edit(
                node,
                it -> List.of("/status/capacity", "/status/allocatable")
                        .forEach(field -> it.withObject(field).put(Keys.NVIDIA_MEMORY, "0")));
        time.run(200);

        assertThat(total(node)).isEqualTo(TOTAL);
    }

    @Test
    void theBlockOutlastsTheLastPodEvenAcrossARestart() {
        Instance replica = ready();
        JsonNode pod = run(replica, "p");
        assertThat(annotation(node, BLOCK)).isEqualTo("true");

        store.delete(pod);
        time.run(20_000);
        replica.loop.kill();
        ready();
        time.run(25_000);
        assertThat(annotation(node, BLOCK)).isEqualTo("true");

        time.run(10_000);
        assertThat(annotation(node, BLOCK)).isEmpty();
        assertThat(total(node)).isEqualTo(TOTAL);
    }

    @Test
    void eachPodStartsTheWaitAfresh() {
        Instance replica = ready();
        for (String name : List.of("first", "second")) {
            store.delete(run(replica, name));
            time.run(20_000);
            assertThat(annotation(node, BLOCK)).isEqualTo("true");
        }
    }

    @Test
    void podsOnCardsThatTheNodeCountsTrulyBlockNothing() {
        JsonNode own = world.addNode(NodeFixture.plain("own").resource(Keys.NVIDIA, 2));
        JsonNode gpushare = world.addNode(NodeFixture.gpushare("gpushare", 2, 16));
        running(PodFixture.pod("whole", Keys.NVIDIA, 1).spec("nodeName", "own"));
        running(PodFixture.placedByGpushare("share", "gpushare", 0, 4));
        ready();
        time.run(10_000);

        assertThat(annotation(own, BLOCK)).isEmpty();
        assertThat(now(gpushare)).isEqualTo(gpushare);
    }

    @Test
    void aNodeThatLeavesTheScopeIsAsItWasAndOthersAreNeverWritten() {
        JsonNode theirs = world.addNode(NodeFixture.nvidia("theirs", 2, 8000));
        world.options =
                World.options(new ServedScope(LabelSelector.parse("pool=trial").orElseThrow(), Set.of()), true);
        run(ready(), "p");

        store.edit(node, it -> it.withObject("/metadata/labels").remove("pool"));
        time.run(5_000);

        assertThat(now(node).path("status")).isEqualTo(node.path("status"));
        assertThat(annotation(node, BLOCK) + annotation(node, NodeMarks.KEY)).isEmpty();
        assertThat(now(theirs)).isEqualTo(theirs);
    }

    @Test
    void withoutTheRightToStatusPodsRunAndFewRequestsAreWasted() {
        IntStream.range(0, 50).forEach(i -> world.addNode(NodeFixture.nvidia("more-" + i, 1, 8000)));
        Instance replica = world.startReplica();
        replica.connection.forbid("patch status");
        time.run(1_000);

        run(replica, "p");
        time.run(300_000);
        assertThat(annotation(node, BLOCK)).isEqualTo("true");
        assertThat(store.nodes()).allMatch(each -> total(each).isEmpty());
        assertThat(replica.connection.forbiddenRequests()).isBetween(1, 60);

        replica.connection.forbid("");
        time.run(31_000);
        assertThat(store.nodes()).allMatch(each -> total(each).equals(TOTAL));
    }

    private JsonNode run(Instance replica, String name) {
        JsonNode pod = add(nvidia(name, 1000));
        assertThat(outcome(replica.bind(pod, "n"))).isEmpty();
        time.run(10_000);
        return pod;
    }

    private String total(JsonNode of) {
        return now(of).at("/status/allocatable").path(Keys.NVIDIA_MEMORY).asString("");
    }
}
