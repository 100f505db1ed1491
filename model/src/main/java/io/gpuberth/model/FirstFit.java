package io.gpuberth.model;

import org.jspecify.annotations.Nullable;

/** Gives each container the first devices with room. That settles most pods, and shows what the others lack. */
final class FirstFit {
    private FirstFit() {}

    /** The nearest miss of the first container that is left without devices, or null when all have theirs. */
    static @Nullable Reason miss(RemainingCapacity room) {
        for (int container = 0; container < room.containers().size(); container++) {
            if (!(room.needsOneNuma(container) ? placeOnOneNuma(room, container) : place(room, container))) {
                return nearestMiss(room, container);
            }
        }
        return null;
    }

    /** Whether the containers fit when dealt round the devices, which is the quickest way on an empty node. */
    static boolean fitsInTurns(RemainingCapacity room) {
        int device = 0;
        for (int container = 0; container < room.containers().size(); container++) {
            int wanted = room.containers().ask(container).count();
            for (int tried = 0; tried < room.devices() && wanted > 0; tried++) {
                if (room.fits(device, container)) {
                    room.take(device, container);
                    wanted--;
                }
                device = device + 1 == room.devices() ? 0 : device + 1;
            }
            if (wanted > 0 || room.needsOneNuma(container)) {
                room.releaseAll();
                return false;
            }
        }
        return true;
    }

    private static boolean place(RemainingCapacity room, int container) {
        int wanted = room.containers().ask(container).count();
        for (int device = 0; device < room.devices() && wanted > 0; device++) {
            if (room.fits(device, container)) {
                room.take(device, container);
                wanted--;
            }
        }
        return wanted == 0;
    }

    private static boolean placeOnOneNuma(RemainingCapacity room, int container) {
        int[] set = new int[Math.min(room.containers().ask(container).count(), room.devices())];
        for (int first = 0; first < room.devices(); first++) {
            int found = 0;
            if (room.fits(first, container)) {
                for (int device = first; device < room.devices() && found < set.length; device++) {
                    if (room.numa(device) == room.numa(first) && room.fits(device, container)) {
                        set[found++] = device;
                    }
                }
            }
            if (found == room.containers().ask(container).count()) {
                for (int device : set) {
                    room.take(device, container);
                }
                return true;
            }
        }
        return false;
    }

    private static Reason nearestMiss(RemainingCapacity room, int container) {
        Pool pool = room.pool();
        OrderedContainers containers = room.containers();
        Ask ask = containers.ask(container);
        Reason nearest = Reason.TOO_FEW_DEVICES;
        if (ask.count() > room.devices()) {
            return nearest;
        }
        Reason together = nearest;
        int fitting = 0;
        for (int device = 0; device < room.devices(); device++) {
            int slots = 0;
            long memory = 0;
            int cores = 0;
            for (int other = 0; other < Math.min(container, containers.steady()); other++) {
                if (room.holds(device, other) && containers.runsBeside(other, container)) {
                    slots++;
                    memory += room.memoryAsked(device, other);
                    cores += containers.ask(other).cores();
                }
            }
            // Where the pod is in its own way, the node is too small for it rather than busy.
            boolean ownFault = slots > 0 && pool.loads().get(device).slots() == 0;
            Reason reason = Fit.rejects(pool, device, new Load(slots, memory, cores), ask, room.selector());
            if (reason == null) {
                fitting++;
            } else if (!ownFault && reason.compareTo(nearest) > 0) {
                nearest = reason;
            } else if (ownFault
                    && !ask.acceptsWhole()
                    && (reason == Reason.NOT_ENOUGH_MEMORY || reason == Reason.NOT_ENOUGH_CORES)) {
                together = reason;
            }
        }
        return fitting >= ask.count() ? Reason.NUMA_SPLIT : nearest == Reason.TOO_FEW_DEVICES ? together : nearest;
    }
}
