package io.gpuberth.model;

/** Tells when one set of containers on a device need not be tried, because another is at least as good. */
final class DominanceRule {
    private final RemainingCapacity room;
    private final OrderedContainers containers;
    /** By container, the first of those that ask for just the same. They are neighbours. */
    private final int[] firstTwin;
    /** By container, the earlier ones whose place on any device it could take. */
    private final long[] larger;
    /** Sidecars that an init container must leave room for. */
    private long besideInits;

    private long withoutCores;

    DominanceRule(RemainingCapacity room) {
        this.room = room;
        containers = room.containers();
        firstTwin = new int[containers.size()];
        larger = new long[containers.steady()];
        for (int container = 0; container < containers.size(); container++) {
            firstTwin[container] = followsTwin(container) ? firstTwin[container - 1] : container;
            if (!containers.isInit(container)) {
                besideInits |= containers.initsBeside(container) > 0 ? 1L << container : 0;
                withoutCores |= room.coresAsked(container) == 0 ? 1L << container : 0;
            }
        }
        boolean noCores = Long.bitCount(withoutCores) == larger.length;
        for (int small = 0; small < larger.length; small++) {
            for (int large = 0; large < firstTwin[small]; large++) {
                // Without a limit on cores, a later container may find none left where an earlier one did.
                boolean safe = noCores || room.coresAsked(large) > 0;
                larger[small] |= safe && asksNoLess(large, small) ? 1L << large : 0;
            }
        }
    }

    boolean twins(int one, int other) {
        return firstTwin[one] == firstTwin[other];
    }

    /**
     * Whether the device, as it stands, could take one more container, or a larger one in place of a smaller.
     *
     * @param passedOver steady containers that are not on it and are free to move to it
     * @param movable steady containers that are on it and are free to move to any later device
     * @param wanted by container, the devices that it still needs after this one
     */
    boolean improvable(int device, long taken, long passedOver, long movable, int[] wanted) {
        boolean hasInit = Long.SIZE - Long.numberOfLeadingZeros(taken) > containers.steady();
        long joiners = hasInit ? passedOver & ~besideInits : passedOver;
        if (anyFits(device, joiners, -1, taken, wanted)) {
            return true;
        }
        for (long rest = movable; rest != 0; rest &= rest - 1) {
            int small = Long.numberOfTrailingZeros(rest);
            if ((besideInits >> small & 1) == 0 && anyFits(device, joiners & larger[small], small, taken, wanted)) {
                return true;
            }
            for (int twin = small + 1; twin < larger.length && twins(small, twin); twin++) {
                if ((passedOver >> twin & 1) != 0 && wanted[twin] > wanted[small] + 1) {
                    return true;
                }
            }
        }
        return false;
    }

    /** A swap needs a later device with the joiner and without the other, which is sure if the joiner needs more. */
    private boolean anyFits(int device, long joiners, int other, long taken, int[] wanted) {
        for (long rest = joiners; rest != 0; rest &= rest - 1) {
            int joiner = Long.numberOfTrailingZeros(rest);
            long coresOver = (taken & withoutCores) != 0 && room.coresAsked(joiner) > 0 ? 1 : 0;
            if (room.fitsInstead(device, joiner, other, coresOver) && (other < 0 || wanted[joiner] > wanted[other])) {
                return true;
            }
        }
        return false;
    }

    private boolean followsTwin(int container) {
        if (container == 0 || containers.isInit(container)) {
            return false;
        }
        Ask one = containers.ask(container - 1);
        Ask other = containers.ask(container);
        return one.memory() == other.memory()
                && one.memoryPercent() == other.memoryPercent()
                && one.cores() == other.cores()
                && one.count() == other.count()
                && containers.initsBeside(container - 1) == containers.initsBeside(container);
    }

    /** The earlier one asks for no less memory, if both ask in the same unit. */
    private boolean asksNoLess(int earlier, int later) {
        Ask one = containers.ask(earlier);
        Ask other = containers.ask(later);
        return one.cores() >= other.cores() && (one.memory() > 0) == (other.memory() > 0);
    }
}
