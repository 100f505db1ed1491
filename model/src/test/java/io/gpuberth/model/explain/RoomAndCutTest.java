package io.gpuberth.model.explain;

import static io.gpuberth.model.policy.Packing.GPU;
import static io.gpuberth.model.policy.Packing.SHARING;
import static io.gpuberth.model.policy.Packing.node;
import static io.gpuberth.model.policy.Packing.pod;
import static io.gpuberth.model.policy.Packing.share;
import static io.gpuberth.model.policy.Packing.whole;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.Packing;
import java.util.Optional;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RoomAndCutTest {
    private static final Load CARD = new Load(4, 100, 100);

    static Stream<Arguments> rooms() {
        Plugin wholeOnly = Plugin.of(Plugin.MIB, Plugin.Trait.STEERABLE);
        return Stream.of(
                arguments("idle cards", cards(Load.NONE, Load.NONE), new Room(2, 100, 100)),
                arguments(
                        "the cores are those of the roomiest card",
                        cards(new Load(1, 30, 90), new Load(1, 60, 0)),
                        new Room(0, 70, 10)),
                arguments("all cores need an unused card", cards(new Load(1, 60, 0)), new Room(0, 40, 99)),
                arguments(
                        "memory without a slot or cores is no room",
                        cards(new Load(4, 4, 0), new Load(1, 1, 100)),
                        Room.NONE),
                arguments(
                        "a pod of unknown place counts on each",
                        cards(Load.NONE).withUnlocated(new Load(1, 25, 10)),
                        new Room(0, 75, 90)),
                arguments(
                        "unhealthy",
                        cards(Load.NONE).withDevices(card -> card.with(Device.Status.UNHEALTHY)),
                        Room.NONE),
                arguments("closed", cards(Load.NONE).closedBy(Refusal.never(Reason.FENCED, GPU)), Room.NONE),
                arguments(
                        "no sharing",
                        node(wholeOnly, "", new Load(1, 100, 0), Load.NONE, new Load(1, 100, 0))
                                .pool(GPU),
                        new Room(1, 0, 0)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void rooms(String name, Pool pool, Room expected) {
        assertThat(Room.of(pool)).isEqualTo(expected);
    }

    static Stream<Arguments> cuts() {
        return Stream.of(
                arguments("less memory", node(70, 55), share(50), new Cut(GPU, null, 45L, null)),
                arguments("fewer cards", node(0, 0, 0, 99), whole(4), new Cut(GPU, 3, null, null)),
                arguments(
                        "a little less of each beats a card less",
                        node(0, 10),
                        whole(2),
                        new Cut(GPU, null, 90L, null)),
                arguments("fewer cores", state(new Load(1, 10, 80)), ask(1, 50, 50), new Cut(GPU, null, null, 20)),
                arguments("both", state(new Load(1, 60, 80)), ask(1, 50, 50), new Cut(GPU, null, 40L, 20)),
                arguments("nothing on a full node", node(100, 100), share(50), null));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void cuts(String name, NodeState node, Demand demand, Cut expected) {
        assertThat(Cut.gentlest(node, demand, fitsOn(node))).isEqualTo(Optional.ofNullable(expected));
    }

    @Test
    void whatIsOfferedFitsAndOneUnitMoreDoesNot() {
        Random random = new Random(1);
        int cuts = 0;
        for (int round = 0; round < 1_000; round++) {
            NodeState node = state(
                    Stream.generate(() -> new Load(1 + random.nextInt(4), random.nextInt(101), random.nextInt(101)))
                            .limit(1 + random.nextInt(4))
                            .toArray(Load[]::new));
            Predicate<Demand> fits = fitsOn(node);
            Room room = Room.of(node.pool(GPU));
            assertThat(fits.test(ask(1, room.memory() + 1, 0))).isFalse();
            assertThat(room.memory() == 0 || fits.test(ask(1, room.memory(), room.cores())))
                    .isTrue();

            Demand demand = ask(1 + random.nextInt(2), 1 + random.nextInt(100), random.nextInt(100));
            Cut cut =
                    fits.test(demand) ? null : Cut.gentlest(node, demand, fits).orElse(null);
            if (cut != null) {
                cuts++;
                assertThat(fits.test(cut.applyTo(node, demand))).isTrue();
                if (cut.memory() != null) {
                    assertThat(fits.test(new Cut(GPU, null, cut.memory() + 1, cut.cores()).applyTo(node, demand)))
                            .isFalse();
                }
            }
        }
        assertThat(cuts).isGreaterThan(200);
    }

    @Test
    void nearnessIsThePartThatTheBestCardsCouldGive() {
        assertThat(Nearness.of(node(90, 60), share(80))).isEqualTo(0.5);
        assertThat(Nearness.of(node(0, 100), whole(2))).isEqualTo(0.5);
        assertThat(Nearness.of(node(0), whole(4))).isEqualTo(0.25);
        assertThat(Nearness.of(node(0), share(80))).isEqualTo(1);
        assertThat(Nearness.of(node("t4", 0), Packing.only("a100", share(1)))).isZero();
    }

    @Test
    void aWishIsNamedOnlyIfDroppingItIsEnough() {
        Demand picky = Packing.only("a100", share(50));

        assertThat(Wish.inTheWay(picky, fitsOn(node("t4", 0)))).contains(Wish.TYPES);
        assertThat(Wish.inTheWay(picky, fitsOn(node("t4", 60)))).isEmpty();
    }

    private static Predicate<Demand> fitsOn(NodeState node) {
        return demand -> Fit.check(node, demand) == null;
    }

    private static Demand ask(int count, long memory, int cores) {
        return pod(new Ask("main", Lifetime.APP, count, memory, 0, cores));
    }

    private static NodeState state(Load... used) {
        return node(SHARING, "", CARD, used);
    }

    private static Pool cards(Load... used) {
        return state(used).pool(GPU);
    }
}
