package io.gpuberth.model.policy;

import static io.gpuberth.model.policy.Packing.SHARING;
import static io.gpuberth.model.policy.Packing.cpuOnly;
import static io.gpuberth.model.policy.Packing.having;
import static io.gpuberth.model.policy.Packing.host;
import static io.gpuberth.model.policy.Packing.mix;
import static io.gpuberth.model.policy.Packing.needing;
import static io.gpuberth.model.policy.Packing.node;
import static io.gpuberth.model.policy.Packing.only;
import static io.gpuberth.model.policy.Packing.pod;
import static io.gpuberth.model.policy.Packing.share;
import static io.gpuberth.model.policy.Packing.whole;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Strategy;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class LeastWastePolicyTest {
    private static final Plugin EXCLUSIVE = Plugin.of(Plugin.GIB);
    private static final Load ONE_SLOT = new Load(1, 0, 0);
    private static final Load WITH_CORES = new Load(10, 100, 100);

    /** With {@code running} in the cluster, the pod should prefer one node to the other. */
    record Row(String name, List<Demand> running, Demand pod, NodeState better, NodeState worse) {
        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Row> nodes() {
        Demand hungry = needing(whole(1), host(8, 32));
        Demand computeHeavy = pod(new Ask("main", Lifetime.APP, 1, 20, 0, 60));
        return Stream.of(
                new Row("no mix: a used card before an idle one", List.of(), share(30), node(20, 0), node(0, 0)),
                new Row("no mix: the fuller node", List.of(), share(30), node(60, 0), node(20, 0)),
                new Row(
                        "no mix: a used node before an idle one",
                        List.of(),
                        whole(1),
                        node(100, 0, 0, 0),
                        node(0, 0, 0, 0)),
                new Row("leaves a rest that the mix can fill", List.of(share(40)), share(30), node(30), node(50)),
                new Row(
                        "takes a rest that nothing else wants",
                        List.of(share(80), share(45)),
                        share(15),
                        node(80),
                        node(55)),
                new Row(
                        "keeps four idle cards together",
                        List.of(whole(4), whole(1)),
                        whole(1),
                        node(100, 0, 0, 0, 0, 0),
                        node(100, 100, 0, 0, 0, 0)),
                new Row(
                        "does not strand cards for want of CPU",
                        List.of(hungry),
                        needing(whole(1), host(24, 32)),
                        node(0, 0, 0),
                        having(node(0, 0), host(24, 256))),
                new Row(
                        "does not strand cards for want of memory",
                        List.of(hungry),
                        needing(whole(1), host(8, 96)),
                        node(0, 0, 0),
                        having(node(0, 0), host(64, 96))),
                new Row(
                        "a frugal pod rescues a card short of CPU",
                        List.of(hungry),
                        needing(whole(1), host(1, 1)),
                        having(node(0, 0, 0), host(10, 256)),
                        node(0, 0)),
                new Row(
                        "a pod without devices goes where cards are taken",
                        List.of(hungry),
                        cpuOnly(host(60, 8)),
                        node(100, 100),
                        node(0, 0)),
                new Row(
                        "stays off a model that others need",
                        List.of(only("a100", whole(1)), whole(1)),
                        whole(1),
                        node("t4", 0, 0),
                        node("a100", 100, 0)),
                new Row(
                        "stays off the only cards that large pods fit",
                        List.of(share(150), share(50)),
                        share(50),
                        node(0),
                        node(SHARING, "t4", new Load(10, 200, 0), Load.NONE)),
                new Row(
                        "pairs a pod heavy on cores with one heavy on memory",
                        List.of(computeHeavy, share(30)),
                        computeHeavy,
                        node(SHARING, "t4", WITH_CORES, new Load(1, 70, 10)),
                        node(SHARING, "t4", WITH_CORES, new Load(1, 10, 40))),
                new Row(
                        "whole devices without a size are packed too",
                        List.of(whole(2), whole(1)),
                        whole(1),
                        node(EXCLUSIVE, "", ONE_SLOT, ONE_SLOT, Load.NONE, Load.NONE, Load.NONE),
                        node(EXCLUSIVE, "", ONE_SLOT, ONE_SLOT, ONE_SLOT, Load.NONE, Load.NONE)),
                new Row(
                        "pods light on CPU are not spread by it",
                        List.of(needing(share(50), host(1, 1))),
                        needing(share(50), host(1, 1)),
                        having(node(100, 0, 0, 0), host(62, 254)),
                        node(0, 0, 0, 0)));
    }

    @ParameterizedTest
    @MethodSource
    void nodes(Row row) {
        Policies policies = leastWaste(mix(List.of(row.better(), row.worse()), row.running()));

        assertThat(policies.cost(row.worse(), row.pod())).isFinite();
        assertThat(policies.cost(row.better(), row.pod())).isLessThan(policies.cost(row.worse(), row.pod()));
    }

    static Stream<Arguments> devices() {
        return Stream.of(
                arguments("no mix: the tightest card", List.of(), share(30), node(0, 20, 60, 90), "2"),
                arguments("the card whose rest stays useful", List.of(share(40)), share(30), node(50, 30, 0), "1"),
                arguments(
                        "not an idle card while whole ones are wanted",
                        List.of(whole(1)),
                        share(30),
                        node(0, 10),
                        "1"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void devices(String name, List<Demand> running, Demand pod, NodeState node, String device) {
        Allocation placed = (Allocation) leastWaste(mix(List.of(node), running)).place(node, pod);

        assertThat(placed.grants()).extracting(Grant::device).containsExactly(device);
    }

    @Test
    void aFewPodsAreNoReasonToOpenAnotherCard() {
        NodeState node = node(0, 60);
        Census census = new Census();
        census.addDevices(node.pools().get(0));
        census.addPod(share(40));

        Allocation placed = (Allocation) leastWaste(census.mix()).place(node, share(20));

        assertThat(placed.grants()).extracting(Grant::device).containsExactly("1");
    }

    @Test
    void percentagesAndUnitsOfMemoryGiveTheSameCosts() {
        Plugin inMib = Plugin.of(Plugin.MIB, Plugin.Trait.SHARING);
        NodeState small = node(30, 0);
        NodeState large = node(inMib, "t4", new Load(10, 40_000, 0), new Load(1, 12_000, 0), Load.NONE);
        Function<Integer, Demand> percent = size -> pod(new Ask("main", Lifetime.APP, 1, 0, size, 0));

        double absolute =
                leastWaste(mix(List.of(small), List.of(share(45), share(20)))).cost(small, share(35));
        double relative = leastWaste(mix(List.of(large), List.of(percent.apply(45), percent.apply(20))))
                .cost(large, percent.apply(35));

        assertThat(relative).isCloseTo(absolute, within(1e-9));
    }

    private static Policies leastWaste(Mix mix) {
        return new Policies(Strategy.LEAST_WASTE, Strategy.LEAST_WASTE, mix);
    }
}
