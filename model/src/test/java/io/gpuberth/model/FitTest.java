package io.gpuberth.model;

import static io.gpuberth.model.Builders.GPU;
import static io.gpuberth.model.Builders.app;
import static io.gpuberth.model.Builders.cards;
import static io.gpuberth.model.Builders.demand;
import static io.gpuberth.model.Builders.node;
import static io.gpuberth.model.Builders.wholeCards;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class FitTest {
    private static final Selector ANY = Selector.ANY;
    private static final Ask TWO_CARDS = new Ask("a", Lifetime.APP, 2, 4, 0, 0);

    static Stream<Arguments> placed() {
        return Stream.of(
                arguments("the one card with room", cards(10, 8), demand(app("a", 8)), "a:1"),
                arguments("distinct cards for one container", cards(0, 16, 0), demand(TWO_CARDS), "a:0 a:2"),
                arguments(
                        "exclusion wins",
                        cards(0, 0, 0),
                        demand(ANY.withIds(Set.of("1", "2"), Set.of("1")), app("a", 1)),
                        "a:2"),
                arguments(
                        "two lists of ids both apply",
                        cards(0, 0, 0),
                        demand(
                                ANY.withIds(Set.of("0", "2"), Set.of()).withIds(Set.of("1", "2"), Set.of()),
                                app("a", 1)),
                        "a:2"),
                arguments(
                        "part of a type, in any case",
                        cards(0, 0),
                        demand(ANY.withTypes(Set.of("a1"), Set.of()), app("a", 1)),
                        "a:1"),
                arguments("part of a mode", cards(0), demand(ANY.withModes(Set.of("CPX")), app("a", 1)), "a:0"),
                arguments("one NUMA node", cards(0, 16, 0, 0), demand(ANY.withOneNuma(true), TWO_CARDS), "a:2 a:3"),
                arguments("an unused card", cards(1, 0), demand(ANY.withUnusedOnly(true), app("a", 1)), "a:1"),
                arguments(
                        "containers that fit only the second way round",
                        cards(8, 10),
                        demand(app("a", 6), app("b", 4), app("c", 4)),
                        "a:1 b:0 c:0"),
                arguments(
                        "an init container reuses the cards of later containers, not of an earlier sidecar",
                        wholeCards(4, Plugin.Trait.STEERABLE),
                        demand(
                                Ask.whole("side", Lifetime.SIDECAR, 1),
                                Ask.whole("init", Lifetime.INIT, 2),
                                Ask.whole("app", Lifetime.APP, 2)),
                        "side:2 init:0 init:1 app:0 app:1"),
                arguments(
                        "room that is safe wherever an unlocated pod sits",
                        cards(8, 4).withUnlocated(new Load(1, 6, 0)),
                        demand(app("a", 6)),
                        "a:1"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void placed(String name, Pool pool, Demand demand, String expected) {
        Allocation allocation = (Allocation) Fit.place(node(pool), demand, DevicePolicy.FIRST);
        assertThat(allocation.grants().stream().map(grant -> grant.container() + ":" + grant.device()))
                .containsExactly(expected.split(" "));
    }

    static Stream<Arguments> refused() {
        Pool coresTaken = cards(0).with(Map.of("0", new Load(1, 1, 100)));
        return Stream.of(
                arguments(
                        "enough in all, but on no one card",
                        cards(10, 10),
                        demand(app("a", 8)),
                        busy(Reason.NOT_ENOUGH_MEMORY)),
                arguments("larger than a card", cards(0, 0), demand(app("a", 17)), never(Reason.LARGER_THAN_DEVICE)),
                arguments("more cards than the node has", cards(0), demand(TWO_CARDS), never(Reason.TOO_FEW_DEVICES)),
                arguments(
                        "containers that exceed the node together",
                        cards(0),
                        demand(app("a", 9), app("b", 9)),
                        never(Reason.NOT_ENOUGH_MEMORY)),
                arguments(
                        "an id that the node lacks",
                        cards(0),
                        demand(ANY.withIds(Set.of("9"), Set.of()), app("a", 1)),
                        never(Reason.ID_NOT_SELECTED)),
                arguments(
                        "a named card that is busy",
                        cards(16, 0),
                        demand(ANY.withIds(Set.of("0"), Set.of()), app("a", 1)),
                        busy(Reason.NOT_ENOUGH_MEMORY)),
                arguments(
                        "a mode that only looks alike",
                        cards(0),
                        demand(ANY.withModes(Set.of("px")), app("a", 1)),
                        never(Reason.MODE_NOT_SELECTED)),
                arguments(
                        "too small a device",
                        cards(0),
                        demand(ANY.withMinMemory(17 * Plugin.GIB), app("a", 1)),
                        never(Reason.BELOW_MIN_MEMORY)),
                arguments(
                        "unhealthy",
                        cards(0).withDevices(card -> card.with(Device.Status.UNHEALTHY)),
                        demand(app("a", 1)),
                        never(Reason.UNHEALTHY)),
                arguments(
                        "cordoned",
                        cards(0).withDevices(card -> card.with(Device.Status.CORDONED)),
                        demand(app("a", 1)),
                        never(Reason.CORDONED)),
                arguments(
                        "no cores asked for, and none left",
                        coresTaken,
                        demand(app("a", 1)),
                        busy(Reason.NOT_ENOUGH_CORES)),
                arguments(
                        "all cores of a used card",
                        cards(1),
                        demand(new Ask("a", Lifetime.APP, 1, 1, 0, 100)),
                        busy(Reason.NEEDS_UNUSED_DEVICE)),
                arguments(
                        "no slot left",
                        cards(0).with(Map.of("0", new Load(10, 10, 0))),
                        demand(app("a", 1)),
                        busy(Reason.DEVICES_TAKEN)),
                arguments(
                        "free cards on different NUMA nodes",
                        cards(0, 16, 0, 16),
                        demand(ANY.withOneNuma(true), TWO_CARDS),
                        busy(Reason.NUMA_SPLIT)),
                arguments(
                        "an unlocated pod",
                        cards(0, 0).withUnlocated(new Load(1, 10, 0)),
                        demand(app("a", 8)),
                        busy(Reason.UNLOCATED_POD)),
                arguments(
                        "a share where only whole devices are given",
                        wholeCards(1),
                        demand(app("a", 1)),
                        never(Reason.CANNOT_SHARE)),
                arguments(
                        "an id where the kubelet picks",
                        wholeCards(1),
                        demand(ANY.withIds(Set.of(), Set.of("1")), Ask.whole("a", Lifetime.APP, 1)),
                        never(Reason.CANNOT_STEER)),
                arguments(
                        "an init container where only one app container is served",
                        wholeCards(2, Plugin.Trait.ONE_CONTAINER),
                        demand(Ask.whole("a", Lifetime.INIT, 1)),
                        never(Reason.ONE_CONTAINER_ONLY)),
                arguments(
                        "a closed pool",
                        cards(0).closedBy(never(Reason.FENCED)),
                        demand(app("a", 1)),
                        never(Reason.FENCED)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void refused(String name, Pool pool, Demand demand, Refusal expected) {
        assertThat(Fit.check(node(pool), demand)).isEqualTo(expected);
        assertThat(Fit.place(node(pool), demand, DevicePolicy.FIRST)).isEqualTo(expected);
    }

    private static Refusal busy(Reason reason) {
        return Refusal.busy(reason, GPU);
    }

    private static Refusal never(Reason reason) {
        return Refusal.never(reason, GPU);
    }
}
