package io.gpuberth.model;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Short forms of the model's values, for one resource. */
final class Builders {
    static final String GPU = "example.com/gpu";
    static final Plugin SHARING = Plugin.of(Plugin.GIB, Plugin.Trait.STEERABLE, Plugin.Trait.SHARING);

    private Builders() {}

    /** Cards of 16 GiB, 10 slots and 100 cores, with this much memory used on each. */
    static Pool cards(long... used) {
        Pool pool = Pool.idle(
                GPU,
                SHARING,
                IntStream.range(0, used.length)
                        .mapToObj(i -> card(i, new Load(10, 16, 100)))
                        .toList());
        for (int i = 0; i < used.length; i++) {
            pool = used[i] == 0 ? pool : pool.with(Map.of(Integer.toString(i), new Load(1, used[i], 0)));
        }
        return pool;
    }

    static Pool wholeCards(int count, Plugin.Trait... traits) {
        return Pool.idle(
                GPU,
                Plugin.of(Plugin.GIB, traits),
                IntStream.range(0, count)
                        .mapToObj(i -> card(i, new Load(1, 16, 0)))
                        .toList());
    }

    static Device card(int index, Load capacity) {
        return new Device(
                Integer.toString(index), "Model A" + index, "cpx_nps4", index / 2, capacity, Device.Status.OPEN);
    }

    static NodeState node(Pool pool) {
        return new NodeState(List.of(pool), Host.NONE, Host.NONE, null);
    }

    static Ask app(String name, long memory) {
        return new Ask(name, Lifetime.APP, 1, memory, 0, 0);
    }

    static Demand demand(Ask... asks) {
        return demand(Selector.ANY, asks);
    }

    static Demand demand(Selector selector, Ask... asks) {
        return new Demand(List.of(new Need(GPU, List.of(asks), selector)), Host.NONE, Preference.NONE);
    }
}
