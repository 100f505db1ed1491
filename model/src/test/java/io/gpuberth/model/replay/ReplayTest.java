package io.gpuberth.model.replay;

import static io.gpuberth.model.policy.Packing.cpuOnly;
import static io.gpuberth.model.policy.Packing.host;
import static io.gpuberth.model.policy.Packing.needing;
import static io.gpuberth.model.policy.Packing.node;
import static io.gpuberth.model.policy.Packing.only;
import static io.gpuberth.model.policy.Packing.share;
import static io.gpuberth.model.policy.Packing.whole;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ReplayTest {
    @ParameterizedTest
    @EnumSource
    void everyContenderRespectsDevicesCpuAndModels(Contender contender) {
        List<NodeState> nodes = List.of(node("t4", 0, 0));
        List<Demand> pods = List.of(
                needing(share(60), host(40, 1)),
                needing(share(10), host(40, 1)),
                only("a100", share(10)),
                cpuOnly(host(1, 300)),
                share(60),
                share(60));

        Replay.Run run = inOrder(nodes, pods, false).run(contender, 1);

        assertThat(run.allocated()).isCloseTo(1.2, within(1e-9));
        assertThat(List.of(run.offered(), run.refused(), run.refusedCpuPods())).containsExactly(6, 3, 1);
    }

    @ParameterizedTest
    @CsvSource({"BINPACK, 2", "BEST_FIT, 2", "FGD, 2", "LEAST_WASTE, 2", "SPREAD, 1"})
    void packingLeavesRoomForAWholeCard(Contender contender, double allocated) {
        Replay replay = inOrder(List.of(node(0), node(0)), List.of(share(50), share(50), whole(1)), false);

        assertThat(replay.run(contender, 1).allocated()).isEqualTo(allocated);
    }

    @ParameterizedTest
    @CsvSource({"false, 2", "true, 1"})
    void theSchedulerPutsPodsWithoutDevicesOnIdleNodes(boolean byScheduler, double allocated) {
        Demand gpu = needing(whole(1), host(16, 64));
        Replay replay = inOrder(
                List.of(node(0), node(0)),
                List.of(gpu, cpuOnly(host(24, 96)), cpuOnly(host(24, 96)), needing(whole(1), host(48, 64))),
                byScheduler);

        assertThat(replay.run(Contender.LEAST_WASTE, 1).allocated()).isEqualTo(allocated);
    }

    @ParameterizedTest
    @CsvSource({"3, 1.3, 26", "100, 1.3, 26", "100, 0.5, 10"})
    void theListIsGrownOrCutToTheLoad(int listed, double load, int offered) {
        List<NodeState> nodes = Collections.nCopies(5, node(0, 0));
        Replay replay = new Replay(nodes, new Workload(nodes, Collections.nCopies(listed, share(50))), load, false);

        Summary summary = Summary.of(Contender.BINPACK, 10, List.of(replay.run(Contender.BINPACK, 1)));

        assertThat(summary.offered()).isEqualTo(offered);
        assertThat(summary.percentAt100()).isEqualTo(load < 1 ? null : (Double) 100.0);
        assertThat(summary.curve()).hasSize((int) Math.round(100 * load) + 1);
    }

    @ParameterizedTest
    @EnumSource
    void aSeedFixesTheRun(Contender contender) {
        Replay replay = mixed(12, 1);

        assertThat(replay.run(contender, 7)).isEqualTo(replay.run(contender, 7)).isNotEqualTo(replay.run(contender, 8));
    }

    @Test
    void leastWasteBeatsEveryBaselineOnAverageOverMixedLists() {
        Map<Contender, Double> allocated = new EnumMap<>(Contender.class);
        for (Contender contender : Contender.values()) {
            for (int seed = 0; seed < 8; seed++) {
                allocated.merge(contender, mixed(60, seed).run(contender, seed).allocated(), Double::sum);
            }
        }

        double leastWaste = allocated.remove(Contender.LEAST_WASTE);
        assertThat(allocated)
                .allSatisfy((contender, other) ->
                        assertThat(other).as(contender.label()).isLessThan(leastWaste));
    }

    private static Replay inOrder(List<NodeState> nodes, List<Demand> pods, boolean byScheduler) {
        return new Replay(nodes, new Workload(nodes, pods), null, byScheduler);
    }

    private static Replay mixed(int size, int seed) {
        List<NodeState> nodes = IntStream.range(0, size)
                .mapToObj(i -> i % 3 == 0 ? node("a100", new int[8]) : node("t4", 0, 0))
                .toList();
        Random random = new Random(seed);
        List<Demand> shapes = List.of(
                share(15), share(30), share(45), share(70), share(70), whole(1), whole(1), only("t4", share(55)));
        List<Demand> pods = IntStream.range(0, 400)
                .mapToObj(i -> i % 50 == 0 ? whole(4) : shapes.get(random.nextInt(shapes.size())))
                .map(pod -> needing(pod, host(1 + random.nextInt(12), 8)))
                .toList();
        return new Replay(nodes, new Workload(nodes, pods), 1.3, false);
    }
}
