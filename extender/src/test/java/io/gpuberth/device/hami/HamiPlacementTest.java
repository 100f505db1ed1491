package io.gpuberth.device.hami;

import static io.gpuberth.device.hami.HamiFixtures.VA;
import static io.gpuberth.device.hami.HamiFixtures.known;
import static io.gpuberth.device.hami.HamiFixtures.nvidia;
import static io.gpuberth.device.hami.HamiFixtures.share;
import static io.gpuberth.device.hami.HamiFixtures.state;
import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_CORES;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Json;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Host;
import io.gpuberth.model.Load;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.NodeCosts;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** From a pod's annotations to the cards that it gets. The cluster's policy is binpack. */
class HamiPlacementTest {
    private static final String POLICY = "hami.io/gpu-scheduler-policy";

    /** Cards a and b are on NUMA node 0, c and d on 1. Card b is a quarter full and c is half full. */
    private static final NodeState FOUR = loaded(
            nvidia(
                    40,
                    "a,10,100,100,Tesla T4,0,true,0,hami-core:b,10,100,100,Tesla T4,0,true,1,hami-core:"
                            + "c,10,100,100,NVIDIA A100,1,true,2,hami-core:d,10,100,100,NVIDIA A100,1,true,3,mps:"),
            Map.of("b", new Load(1, 25, 0), "c", new Load(1, 50, 50)));

    @ParameterizedTest(name = "{0} x {1}: {2}")
    @CsvSource(delimiter = '|', textBlock = """
            1 | nvidia.com/use-gpuuuid       | ' '              | c
            1 | nvidia.com/use-gpuuuid       | a, b             | b
            1 | nvidia.com/use-gpuuuid       | A                | ID_NOT_SELECTED
            1 | nvidia.com/nouse-gpuuuid     | c,b              | a
            1 | nvidia.com/use-gputype       | v100,t4          | b
            1 | nvidia.com/nouse-gputype     | a100             | b
            1 | nvidia.com/use-gputype       | H100             | TYPE_NOT_SELECTED
            1 | nvidia.com/vgpu-mode         | mps              | d
            1 | nvidia.com/vgpu-mode         | mig,hami-core    | c
            2 | nvidia.com/numa-bind         | false            | b c
            2 | nvidia.com/numa-bind         | True             | c d
            3 | nvidia.com/numa-bind         | 1                | NUMA_SPLIT
            1 | hami.io/gpu-scheduler-policy | binpack          | c
            1 | hami.io/gpu-scheduler-policy | spread           | a
            1 | hami.io/gpu-scheduler-policy | topology-aware   | c
            2 | hami.io/gpu-scheduler-policy | mutex            | a d
            3 | hami.io/gpu-scheduler-policy | mutex            | NEEDS_UNUSED_DEVICE
            2 | hami.io/gpu-scheduler-policy | numa             | a b
            1 | hami.io/gpu-scheduler-policy | numa, binpack    | b
            1 | hami.io/gpu-scheduler-policy | binpack,numa     | c
            1 | hami.io/gpu-scheduler-policy | spread,binpack   | a
            1 | hami.io/gpu-scheduler-policy | mutex,binpack    | a
            """)
    void annotationsChooseCards(int cards, String key, String value, String expected) {
        assertThat(cards(FOUR, share(cards, 10).annotate(key, value))).isEqualTo(expected);
    }

    static Stream<Arguments> fits() {
        NodeFixture one = nvidia(2, "a,2,100,100,T4,0,true:");
        NodeState own = state(NodeFixture.plain("n").resource(NVIDIA, 2));
        return Stream.of(
                arguments(
                        "the last MiB and core",
                        loaded(one, Map.of("a", new Load(1, 60, 70))),
                        share(1, 40).limit(NVIDIA_CORES, 30),
                        "a"),
                arguments("memory", loaded(one, Map.of("a", new Load(1, 60, 0))), share(1, 41), "NOT_ENOUGH_MEMORY"),
                arguments(
                        "cores",
                        loaded(one, Map.of("a", new Load(1, 1, 70))),
                        share(1, 1).limit(NVIDIA_CORES, 31),
                        "NOT_ENOUGH_CORES"),
                arguments("slots", loaded(one, Map.of("a", new Load(2, 2, 0))), share(1, 1), "DEVICES_TAKEN"),
                arguments(
                        "all cores need an unused card",
                        loaded(one, Map.of("a", new Load(1, 1, 0))),
                        share(1, 1).limit(NVIDIA_CORES, 100),
                        "NEEDS_UNUSED_DEVICE"),
                arguments(
                        "unless cores are scaled",
                        loaded(nvidia(2, "a,2,100,200,T4,0,true:"), Map.of("a", new Load(1, 1, 100))),
                        share(1, 1).limit(NVIDIA_CORES, 100),
                        "a"),
                arguments(
                        "no cores on a card with none left",
                        loaded(one, Map.of("a", new Load(1, 1, 100))),
                        share(1, 1),
                        "NOT_ENOUGH_CORES"),
                arguments("cards are distinct", state(one), share(2, 1), "TOO_FEW_DEVICES"),
                arguments("mig", state(nvidia(7, "a,7,100,100,A100,0,true,0,mig:")), share(1, 1), "UNSUPPORTED_MODE"),
                arguments("own plugin, whole cards", own, pod("p", NVIDIA, 2), "0 1"),
                arguments(
                        "own plugin, the cores that a webhook adds",
                        own,
                        pod("p", NVIDIA, 1).limit(NVIDIA_CORES, 100),
                        "0"),
                arguments("own plugin, a size", own, share(1, 1), "CANNOT_SHARE"),
                arguments("own plugin, some cores", own, pod("p", NVIDIA, 1).limit(NVIDIA_CORES, 30), "CANNOT_SHARE"),
                arguments(
                        "own plugin, an id",
                        own,
                        pod("p", NVIDIA, 1).annotate("nvidia.com/use-gpuuuid", "0"),
                        "CANNOT_STEER"),
                arguments(
                        "Hygon by type",
                        state(HamiFixtures.hygon()),
                        pod("p", HamiFixtures.DCU, 1).annotate("hygon.com/nouse-dcutype", "DCU-K100_AI"),
                        "DCU-1"),
                arguments(
                        "Biren, exclusion wins",
                        state(NodeFixture.biren("n", 3)),
                        pod("p", Keys.BIREN, 1)
                                .annotate("birentech.com/use-gpuuuid", "card_1,card_2")
                                .annotate("birentech.com/nouse-gpuuuid", "card_1"),
                        "card_2"),
                arguments(
                        "Vastai dies of one card",
                        state(HamiFixtures.vastai("x", "y", "z", "y")),
                        pod("p", VA, 2),
                        "1 3"),
                arguments("a lone Vastai die first", state(HamiFixtures.vastai("x", "x", "y")), pod("p", VA, 1), "2"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("fits")
    void followsHamisRulesOfFit(String name, NodeState node, PodFixture pod, String expected) {
        assertThat(cards(node, pod)).isEqualTo(expected);
    }

    @Test
    void aRefusalNamesTheModeOfTheCards() {
        NodeState node = state(nvidia(7, "a,7,100,100,A100,0,true,0,mig:"));

        assertThat(RefusalMessages.of(
                        Fit.check(node, HamiFixtures.known(share(1, 1)).demand())))
                .isEqualTo("the nvidia.com/gpu cards that would fit are in mig mode, which Berth does not schedule");
    }

    @ParameterizedTest(name = "{0} x {1}")
    @CsvSource(delimiter = '|', textBlock = """
            1 | H20      | c
            2 | h20      | c d
            3 | H20      | a c d
            1 | H200     | a
            1 | H2       | a
            1 | H20,H200 | a
            """)
    void aModelThatIsNamedInFullComesFirst(int cards, String types, String expected) {
        NodeFixture node = nvidia(
                        40,
                        "a,10,100,100,NVIDIA H200,0,true:b,10,100,100,NVIDIA H200,0,true:"
                                + "c,10,100,100,NVIDIA H20,0,true:d,10,100,100,NVIDIA H20-3e,0,true:")
                .annotate("hami.io/node-nvidia-score", HamiFixtures.json("[{'uuid':'a','score':{'b':1}}]"));
        PodFixture pod = share(cards, 10).annotate("nvidia.com/use-gputype", types);
        assertThat(cards(
                        loaded(node, Map.of("a", new Load(1, 50, 0))),
                        cards == 3 ? pod.annotate(POLICY, "binpack") : pod))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @EnumSource(Strategy.class)
    void andSoDoesItsNode(Strategy strategy) {
        Demand demand =
                known(share(1, 10).annotate("nvidia.com/use-gputype", "H20")).demand();
        Policies policies = new Policies(strategy, strategy);
        Function<String, DoubleStream> costs = type -> IntStream.of(0, 90)
                .mapToDouble(used -> new NodeCosts(
                                policies,
                                loaded(
                                        nvidia(10, "a,10,100,100," + type + ",0,true:"),
                                        Map.of("a", new Load(1, used, 0))))
                        .of(demand));
        assertThat(costs.apply("NVIDIA H200").min().orElseThrow())
                .isFinite()
                .isGreaterThan(costs.apply("NVIDIA H20").max().orElseThrow());
    }

    static Stream<Arguments> topology() {
        // Cards 0 and 3 are linked well, 1 and 4 better, and 2 to none.
        NodeFixture pairs = linked(5, (a, b) -> a % 3 != b % 3 ? 10 : a % 3 == 0 ? 100 : 200);
        NodeState oneInUse = loaded(pairs, Map.of("0", new Load(1, 50, 0)));
        return Stream.of(
                arguments("the best pair", state(pairs), share(2, 10), "1 4"),
                arguments(
                        "the best pair that is free",
                        loaded(pairs, Map.of("4", new Load(1, 100, 0))),
                        share(2, 10),
                        "0 3"),
                arguments(
                        "among the cards that the pod accepts",
                        state(pairs),
                        share(2, 10).annotate("nvidia.com/nouse-gpuuuid", "1"),
                        "0 3"),
                arguments("links come before the cluster's policy", oneInUse, share(2, 10), "1 4"),
                arguments("but not before the pod's", oneInUse, share(2, 10).annotate(POLICY, "binpack"), "0 1"),
                arguments(
                        "unless it names both",
                        oneInUse,
                        share(2, 10).annotate(POLICY, "binpack,topology-aware"),
                        "1 4"),
                arguments("a single takes the loner", state(pairs), pod("p", NVIDIA, 1), "2"),
                arguments("a share joins a card in use", oneInUse, share(1, 10), "0"),
                arguments("unless links come first", oneInUse, share(1, 10).annotate(POLICY, "topology-aware"), "2"),
                arguments(
                        "8 of 16, every set tried",
                        state(linked(16, (a, b) -> a % 2 + b % 2 == 2 ? 200 : 10)),
                        share(8, 10),
                        "1 3 5 7 9 11 13 15"),
                arguments(
                        "4 of 20, grown greedily",
                        state(linked(20, (a, b) -> a % 5 + b % 5 == 8 ? 200 : 10)),
                        share(4, 10),
                        "4 9 14 19"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("topology")
    void takesWellLinkedCards(String name, NodeState node, PodFixture pod, String expected) {
        assertThat(cards(node, pod)).isEqualTo(expected);
    }

    @ParameterizedTest
    @EnumSource(Strategy.class)
    void singlesLeaveAGoodSetWhole(Strategy strategy) {
        NodeState node = state(linked(8, (a, b) -> a % 2 == b % 2 ? 200 : 10));
        Policies policies = new Policies(strategy, strategy);
        for (int i = 0; i < 4; i++) {
            node = node.with(
                    (Allocation) policies.place(node, known(pod("p", NVIDIA, 1)).demand()), Host.NONE);
        }

        assertThat(cards(node, pod("p", NVIDIA, 4))).isEqualTo("1 3 5 7");
    }

    @ParameterizedTest
    @CsvSource({"binpack, true", "spread, false"})
    void aPodChoosesThePolicyAmongNodes(String policy, boolean prefersTheFuller) {
        Demand demand = known(share(1, 10).annotate("hami.io/node-scheduler-policy", policy))
                .demand();
        NodeFixture node = nvidia(10, "a,10,100,100,T4,0,true:");
        Policies policies = new Policies(Strategy.LEAST_WASTE, Strategy.LEAST_WASTE);

        assertThat(policies.cost(loaded(node, Map.of("a", new Load(1, 50, 0))), demand)
                        < policies.cost(state(node), demand))
                .isEqualTo(prefersTheFuller);
    }

    /** Cards "0", "1" and so on, with the score of each pair. */
    private static NodeFixture linked(int cards, IntBinaryOperator score) {
        StringBuilder register = new StringBuilder();
        ArrayNode scores = Json.MAPPER.createArrayNode();
        for (int a = 0; a < cards; a++) {
            register.append(a).append(",10,100,100,A100,0,true:");
            ObjectNode row = scores.addObject().put("uuid", String.valueOf(a)).putObject("score");
            for (int b = 0; b < cards; b++) {
                if (a != b) {
                    row.put(String.valueOf(b), score.applyAsInt(a, b));
                }
            }
        }
        return nvidia(10 * cards, register.toString()).annotate("hami.io/node-nvidia-score", scores.toString());
    }

    private static NodeState loaded(NodeFixture node, Map<String, Load> loads) {
        NodeState idle = state(node);
        return new NodeState(List.of(idle.pools().get(0).with(loads)), idle.allocatable(), Host.NONE, null);
    }

    /** The ids in the node's order, or the reason for the refusal. */
    private static String cards(NodeState node, PodFixture pod) {
        assertThat(known(pod).fault()).isEmpty();
        Outcome outcome = HamiFixtures.place(node, pod);
        return outcome instanceof Allocation allocation
                ? allocation.grants().stream()
                        .map(Grant::device)
                        .sorted(Comparator.comparing(node.pools().get(0)::indexOf))
                        .collect(Collectors.joining(" "))
                : ((Refusal) outcome).reason().name();
    }
}
