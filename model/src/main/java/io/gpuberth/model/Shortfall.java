package io.gpuberth.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The amounts behind a {@link Refusal}: what the pod asks for, what others use, and what is left for it.
 *
 * <p>For memory and cores, they are those of the device that comes nearest, or of the quota. For devices, they count
 * those that one container asks for, those with a pod on them, and those that could take the container.
 *
 * @param resource the pool's, or for a quota the resource that it limits
 * @param available below zero for a quota that is already exceeded
 */
public record Shortfall(String resource, Unit unit, long asked, long used, long available) {
    /** Memory is in the pool's unit, and cores are in percent of one device. */
    public enum Unit {
        DEVICES,
        MEMORY,
        CORES
    }

    /** What the first container that cannot fit even alone is short of. Empty if the containers only clash. */
    static List<Shortfall> of(Pool pool, Need need, Reason reason) {
        for (Ask ask : need.asks()) {
            Shortfall shortfall = of(pool, ask, need.selector(), reason);
            if (shortfall != null) {
                return List.of(shortfall);
            }
        }
        return List.of();
    }

    private static @Nullable Shortfall of(Pool pool, Ask ask, Selector selector, Reason reason) {
        Shortfall nearest = null;
        int fitting = 0;
        int used = 0;
        for (int at = 0; at < pool.devices().size(); at++) {
            Reason rejected = Fit.rejects(pool, at, ask, selector);
            fitting += rejected == null ? 1 : 0;
            used += pool.loads().get(at).slots() > 0 ? 1 : 0;
            Shortfall here = rejected == reason ? onDevice(pool, at, ask, reason) : null;
            nearest = here != null && (nearest == null || here.missing() < nearest.missing()) ? here : nearest;
        }
        if (fitting >= ask.count()) {
            return null;
        }
        return nearest != null ? nearest : new Shortfall(pool.resource(), Unit.DEVICES, ask.count(), used, fitting);
    }

    private static @Nullable Shortfall onDevice(Pool pool, int at, Ask ask, Reason reason) {
        Load capacity = pool.devices().get(at).capacity();
        Load asked = ask.loadOn(pool.devices().get(at));
        Load used = pool.loads().get(at);
        boolean tooLarge = reason == Reason.LARGER_THAN_DEVICE;
        if (reason == Reason.NOT_ENOUGH_MEMORY || (tooLarge && asked.memory() > capacity.memory())) {
            long left = Math.max(0, capacity.memory() - used.memory());
            return new Shortfall(pool.resource(), Unit.MEMORY, asked.memory(), used.memory(), left);
        }
        // A pod that sets no limit on cores still needs some to be left.
        int left = Math.max(0, capacity.cores() - used.cores());
        return reason == Reason.NOT_ENOUGH_CORES || tooLarge
                ? new Shortfall(pool.resource(), Unit.CORES, Math.max(1, asked.cores()), used.cores(), left)
                : null;
    }

    public long missing() {
        return asked - available;
    }
}
