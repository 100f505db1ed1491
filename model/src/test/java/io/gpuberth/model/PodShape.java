package io.gpuberth.model;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/** Random pods and nodes for tests and benchmarks. Each pod of 8 containers asks for about what a node has free. */
public enum PodShape {
    ONE_CONTAINER,
    EQUAL,
    DIFFERENT,
    CORES,
    SEVERAL_CARDS,
    ONE_NUMA,
    INITS_AND_SIDECARS;

    private static final int CARD = 24_000;

    /** Eight cards, each with a random part of its memory and cores in use. */
    public static NodeState node(Random random) {
        Pool pool = Pool.idle(
                Builders.GPU,
                Plugin.of(Plugin.MIB, Plugin.Trait.STEERABLE, Plugin.Trait.SHARING),
                IntStream.range(0, 8)
                        .mapToObj(
                                i -> new Device("" + i, "A10", "", i / 4, new Load(10, CARD, 100), Device.Status.OPEN))
                        .toList());
        for (Device card : pool.devices()) {
            Load used = new Load(1 + random.nextInt(3), random.nextInt(CARD), 5 * random.nextInt(16));
            pool = pool.with(Map.of(card.id(), used));
        }
        return Builders.node(pool);
    }

    public Demand pod(Random random) {
        int same = this == ONE_CONTAINER ? 1_000 + random.nextInt(CARD - 1_000) : 6_000 + random.nextInt(5_000);
        List<Ask> asks = IntStream.range(0, this == ONE_CONTAINER ? 1 : 8)
                .mapToObj(i -> ask(i, same, random))
                .toList();
        return Builders.demand(Selector.ANY.withOneNuma(this == ONE_NUMA), asks.toArray(Ask[]::new));
    }

    private Ask ask(int index, int same, Random random) {
        String name = "c" + index;
        int size = 3_000 + random.nextInt(13_000);
        return switch (this) {
            case ONE_CONTAINER, EQUAL -> new Ask(name, Lifetime.APP, 1, same, 0, 0);
            case DIFFERENT -> new Ask(name, Lifetime.APP, 1, size, 0, 0);
            case CORES -> new Ask(name, Lifetime.APP, 1, size * 3 / 4, 0, 10 + 5 * random.nextInt(10));
            case SEVERAL_CARDS, ONE_NUMA -> new Ask(name, Lifetime.APP, 1 + random.nextInt(3), size / 2, 0, 0);
            case INITS_AND_SIDECARS -> {
                Lifetime early = index % 2 == 0 ? Lifetime.SIDECAR : Lifetime.INIT;
                yield new Ask(name, index < 4 ? early : Lifetime.APP, 1, size * 5 / 4, 0, 0);
            }
        };
    }
}
