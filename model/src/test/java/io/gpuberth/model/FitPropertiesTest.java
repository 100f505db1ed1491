package io.gpuberth.model;

import static io.gpuberth.model.Builders.GPU;
import static io.gpuberth.model.Builders.cards;
import static io.gpuberth.model.Builders.demand;
import static io.gpuberth.model.Builders.node;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class FitPropertiesTest {
    @Provide
    Arbitrary<Pool> pools() {
        return Arbitraries.longs()
                .between(0, 16)
                .array(long[].class)
                .ofMinSize(1)
                .ofMaxSize(4)
                .map(Builders::cards);
    }

    /** In the kubelet's order, app containers last. */
    @Provide
    Arbitrary<List<Ask>> asks() {
        return Combinators.combine(
                        Arbitraries.of(Lifetime.class),
                        Arbitraries.integers().between(1, 2),
                        Arbitraries.longs().between(1, 10))
                .as((lifetime, count, memory) -> new Ask("", lifetime, count, memory, 0, 0))
                .list()
                .ofMinSize(1)
                .ofMaxSize(4)
                .map(asks -> asks.stream()
                        .sorted(Comparator.comparing(ask -> ask.lifetime() == Lifetime.APP))
                        .toList())
                .map(asks -> IntStream.range(0, asks.size())
                        .mapToObj(i -> new Ask(
                                "c" + i,
                                asks.get(i).lifetime(),
                                asks.get(i).count(),
                                asks.get(i).memory(),
                                0,
                                0))
                        .toList());
    }

    @Property(seed = "1", tries = 2_000)
    void aPodFitsExactlyWhenSomeChoiceOfDevicesOverfillsNone(
            @ForAll("pools") Pool pool, @ForAll("asks") List<Ask> asks) {
        DevicePolicy lastFirst = (node, demand, soFar, device, load) -> -device;
        Outcome outcome = Fit.place(node(pool), demand(asks.toArray(Ask[]::new)), lastFirst);

        assertThat(outcome instanceof Allocation).isEqualTo(anyChoiceFits(pool, asks, List.of()));
        if (outcome instanceof Allocation allocation) {
            assertThat(node(pool).holds(allocation)).isTrue();
            assertThat(allocation.grants())
                    .doesNotHaveDuplicates()
                    .hasSize(asks.stream().mapToInt(Ask::count).sum());
        }
    }

    @Property(seed = "2", tries = 500)
    void aRefusalIsResolvableExactlyWhenThePodFitsTheEmptyNode(
            @ForAll("pools") Pool pool, @ForAll("asks") List<Ask> asks) {
        Refusal refusal = Fit.check(node(pool), demand(asks.toArray(Ask[]::new)));

        assertThat(refusal == null || refusal.resolvable())
                .isEqualTo(anyChoiceFits(cards(new long[pool.devices().size()]), asks, List.of()));
    }

    private static boolean anyChoiceFits(Pool pool, List<Ask> asks, List<Grant> chosen) {
        if (asks.isEmpty()) {
            return node(pool).holds(new Allocation(chosen));
        }
        return IntStream.range(0, 1 << pool.devices().size())
                .filter(set -> Integer.bitCount(set) == asks.get(0).count())
                .anyMatch(set -> {
                    List<Grant> more = new ArrayList<>(chosen);
                    BitSet.valueOf(new long[] {set}).stream()
                            .forEach(i -> more.add(
                                    Grant.of(GPU, asks.get(0), pool.devices().get(i))));
                    return anyChoiceFits(pool, asks.subList(1, asks.size()), more);
                });
    }
}
