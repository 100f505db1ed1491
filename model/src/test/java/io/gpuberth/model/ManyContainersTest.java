package io.gpuberth.model;

import static io.gpuberth.model.Builders.GPU;
import static io.gpuberth.model.Builders.app;
import static io.gpuberth.model.Builders.cards;
import static io.gpuberth.model.Builders.demand;
import static io.gpuberth.model.Builders.node;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Compares the search with an exhaustive one. {@code -Dfit.scale=100} runs a hundred times as many cases. */
class ManyContainersTest {
    private static final int SCALE = Integer.getInteger("fit.scale", 1);
    private static final DevicePolicy LAST_FIRST = (node, demand, pool, device, load) -> -device;

    @ParameterizedTest
    @EnumSource(names = "ONE_CONTAINER", mode = EnumSource.Mode.EXCLUDE)
    void eightContainersAreRefusedOnlyIfNoChoiceFits(PodShape shape) {
        Random random = new Random(shape.name().hashCode());
        int cases = 200 * SCALE;
        int fitted = 0;
        for (int i = 0; i < cases; i++) {
            fitted += agrees(PodShape.node(random), shape.pod(random)) ? 1 : 0;
        }
        assertThat(fitted).isBetween(1, cases - 1);
    }

    @Test
    void everyRuleTogetherOnSmallNodes() {
        Random random = new Random(1);
        int cases = 20_000 * SCALE;
        int fitted = 0;
        for (int i = 0; i < cases; i++) {
            fitted += agrees(node(oddPool(random)), oddPod(random)) ? 1 : 0;
        }
        assertThat(fitted).isBetween(cases / 5, cases * 4 / 5);
    }

    @Test
    void aSearchThatGivesUpSaysSoAndIsNotSure() {
        // Even sizes cannot fill odd cards, which no total shows.
        Ask[] asks = IntStream.range(0, 40)
                .mapToObj(i -> app("c" + i, 1_000 + 2L * i))
                .toArray(Ask[]::new);
        Pool pool = Pool.idle(
                GPU,
                Builders.SHARING,
                IntStream.range(0, 8)
                        .mapToObj(i -> Builders.card(i, new Load(10, 5_195, 100)))
                        .toList());

        assertThat(Fit.check(node(pool), demand(asks))).isEqualTo(Refusal.busy(Reason.SEARCH_LIMIT, GPU));
        assertThat(Fit.place(node(pool), demand(asks), LAST_FIRST)).isEqualTo(Refusal.busy(Reason.SEARCH_LIMIT, GPU));
        assertThat(Fit.check(node(pool.with(Map.of("0", new Load(1, 5_000, 0)))), demand(asks)))
                .as("too full now, and unknown when empty")
                .isEqualTo(Refusal.busy(Reason.NOT_ENOUGH_MEMORY, GPU));
    }

    @Test
    void moreContainersThanTheSearchTakesAreStillSettledWhenThatIsPlain() {
        Ask[] asks = IntStream.range(0, 80).mapToObj(i -> app("c" + i, 1)).toArray(Ask[]::new);

        assertThat(Fit.place(node(cards(new long[8])), demand(asks), LAST_FIRST))
                .isInstanceOf(Allocation.class);
        assertThat(Fit.check(node(cards(new long[7])), demand(asks)))
                .isEqualTo(Refusal.never(Reason.TOO_FEW_DEVICES, GPU));
    }

    private static boolean agrees(NodeState node, Demand pod) {
        Pool pool = node.pools().get(0);
        Need need = pod.needs().get(0);
        boolean fits = Exhaustive.fits(pool, need);
        Refusal refusal = Fit.check(node, pod);
        Outcome outcome = Fit.place(node, pod, LAST_FIRST);

        assertThat(refusal == null).as("%s on %s", need, pool).isEqualTo(fits);
        if (refusal == null) {
            assertThat(node.holds((Allocation) outcome) && Exhaustive.allows(pool, need, (Allocation) outcome))
                    .as("%s for %s on %s", outcome, need, pool)
                    .isTrue();
        } else {
            assertThat(outcome).isEqualTo(refusal);
            assertThat(refusal.reason()).isNotEqualTo(Reason.SEARCH_LIMIT);
        }
        return fits;
    }

    private static Pool oddPool(Random random) {
        boolean alike = random.nextBoolean();
        List<Device> devices = new ArrayList<>();
        List<Load> loads = new ArrayList<>();
        for (int i = 2 + random.nextInt(4); i > 0; i--) {
            Load capacity = alike
                    ? new Load(4, 12, 100)
                    : new Load(pick(random, 1, 2, 3, 9, 9), pick(random, 8, 12, 20), pick(random, 100, 100, 200, 0));
            Device.Status status = random.nextInt(20) == 0 ? Device.Status.UNHEALTHY : Device.Status.OPEN;
            devices.add(new Device("" + i, "", "", random.nextInt(2), capacity, status));
            int cores = Math.min(capacity.cores(), pick(random, 0, 0, 25, 50));
            loads.add(random.nextBoolean() ? Load.NONE : new Load(1, random.nextInt(8), cores));
        }
        Pool pool = Pool.idle(GPU, Builders.SHARING, devices).withLoads(loads);
        return random.nextInt(10) == 0 ? pool.withUnlocated(new Load(1, 2, alike ? 25 : 0)) : pool;
    }

    private static Demand oddPod(Random random) {
        Ask[] asks = new Ask[2 + random.nextInt(6)];
        int early = random.nextBoolean() ? 0 : random.nextInt(asks.length + 1);
        boolean cores = random.nextBoolean();
        boolean several = random.nextBoolean();
        for (int i = 0; i < asks.length; i++) {
            Lifetime lifetime = i >= early ? Lifetime.APP : random.nextBoolean() ? Lifetime.INIT : Lifetime.SIDECAR;
            boolean percent = random.nextInt(8) == 0;
            Ask like = i > 0 && random.nextInt(3) == 0
                    ? asks[i - 1]
                    : new Ask(
                            "",
                            lifetime,
                            several ? pick(random, 1, 1, 2, 2, 3) : 1,
                            percent ? 0 : 1 + random.nextInt(7),
                            percent ? pick(random, 25, 50, 100) : 0,
                            cores ? pick(random, 0, 0, 0, 25, 25, 50, 50, 75, 100) : 0);
            asks[i] = new Ask("c" + i, lifetime, like.count(), like.memory(), like.memoryPercent(), like.cores());
        }
        Selector selector = Selector.ANY
                .withOneNuma(random.nextInt(3) == 0)
                .withUnusedOnly(random.nextInt(15) == 0)
                .withIds(Set.of(), random.nextInt(10) == 0 ? Set.of("1") : Set.of());
        return demand(selector, asks);
    }

    private static int pick(Random random, int... values) {
        return values[random.nextInt(values.length)];
    }
}
