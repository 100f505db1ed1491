package io.gpuberth.model.policy;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Device;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Load;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Selector;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What devices have in common when no pod can tell them apart except by id. */
public record Kind(String resource, Plugin plugin, String type, String mode, Load capacity) {
    public static Kind of(Pool pool, Device device) {
        return new Kind(pool.resource(), pool.plugin(), device.type(), device.mode(), device.capacity());
    }

    /** The share of a device that the load takes in whichever of memory, cores and slots it takes most. */
    public static double fill(Load load, Load capacity) {
        double fill = Math.max(load.shareOf(capacity), (double) load.slots() / Math.max(1, capacity.slots()));
        return capacity.cores() > 0 ? Math.max(fill, (double) load.cores() / capacity.cores()) : fill;
    }

    /** What the ask would put on an idle device of this kind, or null if it could never go there. */
    public @Nullable Load loadOf(Ask ask, Selector selector) {
        Device device = new Device(
                "",
                type,
                mode,
                0,
                capacity,
                Device.Status.OPEN,
                !plugin.is(Plugin.Trait.SHARING) && !plugin.is(Plugin.Trait.STEERABLE));
        boolean accepted = (ask.acceptsWhole() || plugin.is(Plugin.Trait.SHARING))
                && Fit.rejects(Pool.idle(resource, plugin, List.of(device)), 0, ask, withoutIds(selector)) == null;
        return accepted ? ask.loadOn(device) : null;
    }

    /** The part of a selector that tells kinds apart. */
    static Selector withoutIds(Selector all) {
        return new Selector(
                null, Set.of(), all.useTypes(), all.nouseTypes(), all.modes(), all.minMemoryBytes(), false, false);
    }

    boolean describes(Pool pool, Device device) {
        return capacity.equals(device.capacity())
                && type.equals(device.type())
                && mode.equals(device.mode())
                && plugin.equals(pool.plugin());
    }
}
