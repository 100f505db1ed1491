package io.gpuberth.model;

import static io.gpuberth.model.Builders.GPU;
import static io.gpuberth.model.Builders.app;
import static io.gpuberth.model.Builders.cards;
import static io.gpuberth.model.Builders.demand;
import static io.gpuberth.model.Builders.node;
import static io.gpuberth.model.Shortfall.Unit.CORES;
import static io.gpuberth.model.Shortfall.Unit.DEVICES;
import static io.gpuberth.model.Shortfall.Unit.MEMORY;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ShortfallTest {
    record Row(String name, Pool pool, Demand pod, Shortfall expected) {
        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Row> rows() {
        Pool busyCores = cards(0).with(Map.of("0", new Load(1, 1, 70)));
        return Stream.of(
                new Row(
                        "the card with the most memory left",
                        cards(14, 11, 12),
                        demand(app("a", 6)),
                        new Shortfall(GPU, MEMORY, 6, 11, 5)),
                new Row(
                        "larger than any card",
                        cards(0, 4),
                        demand(app("a", 20)),
                        new Shortfall(GPU, MEMORY, 20, 0, 16)),
                new Row(
                        "cores",
                        busyCores,
                        demand(new Ask("a", Lifetime.APP, 1, 2, 0, 40)),
                        new Shortfall(GPU, CORES, 40, 70, 30)),
                new Row(
                        "too few cards",
                        cards(0, 0),
                        demand(Ask.whole("a", Lifetime.APP, 3)),
                        new Shortfall(GPU, DEVICES, 3, 0, 2)),
                new Row(
                        "too few unused cards",
                        cards(1, 0, 2),
                        demand(new Ask("a", Lifetime.APP, 2, 1, 0, 100)),
                        new Shortfall(GPU, DEVICES, 2, 2, 1)),
                new Row(
                        "the container that cannot fit alone",
                        cards(8),
                        demand(app("a", 2), app("b", 9)),
                        new Shortfall(GPU, MEMORY, 9, 8, 8)));
    }

    @ParameterizedTest
    @MethodSource("rows")
    void aRefusalCarriesWhatIsAskedUsedAndAvailable(Row row) {
        assertThat(Fit.check(node(row.pool()), row.pod()).shortfalls()).containsExactly(row.expected());
    }

    @Test
    void containersThatOnlyClashHaveNoOneAmount() {
        assertThat(Fit.check(node(cards(4)), demand(app("a", 8), app("b", 8))).shortfalls())
                .isEmpty();
    }

    @Test
    void refusalsThatDifferOnlyInAmountsAreCountedTogether() {
        assertThat(Fit.check(node(cards(12)), demand(app("a", 6))))
                .isEqualTo(Refusal.busy(Reason.NOT_ENOUGH_MEMORY, GPU))
                .hasSameHashCodeAs(Fit.check(node(cards(15)), demand(app("a", 6))));
    }
}
