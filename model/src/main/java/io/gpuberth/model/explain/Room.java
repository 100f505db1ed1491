package io.gpuberth.model.explain;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Selector;

/**
 * The largest request of one container that would still fit a {@link Pool}, such as "2 whole cards, or 14336 MiB of
 * one".
 *
 * @param wholeDevices how many it could have whole
 * @param memory the largest share of one device, in the pool's unit; 0 where the plugin does not share
 * @param cores the most that can go with that share
 */
public record Room(int wholeDevices, long memory, int cores) {
    public static final Room NONE = new Room(0, 0, 0);

    public static Room of(Pool pool) {
        if (pool.closed() != null) {
            return NONE;
        }
        int whole = 0;
        long memory = 0;
        int cores = 0;
        for (int at = 0; at < pool.devices().size(); at++) {
            whole += takes(pool, at, Ask.whole("", Lifetime.APP, 1)) ? 1 : 0;
            Load free = free(pool, at);
            boolean larger = free.memory() > memory || (free.memory() == memory && free.cores() > cores);
            if (pool.plugin().is(Plugin.Trait.SHARING)
                    && larger
                    && free.memory() > 0
                    && takes(pool, at, share(free.memory(), 0))) {
                int device = at;
                memory = free.memory();
                cores = (int) BinarySearch.largest(
                                0, Math.min(100, free.cores()), each -> takes(pool, device, share(free.memory(), each)))
                        .orElse(0);
            }
        }
        return new Room(whole, memory, cores);
    }

    /** What is safe to promise on one device, with pods of unknown place assumed on it. */
    public static Load free(Pool pool, int device) {
        Load capacity = pool.devices().get(device).capacity();
        Load used = pool.loads().get(device).plus(pool.unlocated());
        return new Load(
                Math.max(0, capacity.slots() - used.slots()),
                Math.max(0, capacity.memory() - used.memory()),
                Math.max(0, capacity.cores() - used.cores()));
    }

    private static Ask share(long memory, long cores) {
        return new Ask("", Lifetime.APP, 1, memory, 0, (int) cores);
    }

    private static boolean takes(Pool pool, int device, Ask ask) {
        return Fit.rejects(pool, device, ask, Selector.ANY) == null;
    }
}
