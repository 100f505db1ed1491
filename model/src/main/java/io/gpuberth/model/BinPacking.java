package io.gpuberth.model;

/**
 * Decides whether several containers fit together. It fills one device after another, and tries for each only the sets
 * of containers that cannot be improved and that leave no more than the later devices could take.
 */
final class BinPacking {
    /** A step puts one container on a device, or moves on to the next device. */
    static final int MAX_STEPS = 20_000;

    /** Sets of containers are the bits of a long. */
    static final int MAX_CONTAINERS = Long.SIZE;

    /** Devices and grants together. Each takes a frame of the stack. */
    private static final int MAX_DEPTH = 1_500;

    enum PackingOutcome {
        /** The room now holds every container. */
        FITS,
        CANNOT_FIT,
        GAVE_UP
    }

    private final RemainingCapacity room;
    private final OrderedContainers containers;
    private final PackingBounds bounds;
    private final DominanceRule dominance;
    private final DeadEndCache deadEnds;
    /** By container, how many more devices it needs. */
    private final int[] wanted;

    private final long steady;
    private final long oneNuma;
    /** From this turn on the devices are all alike. */
    private final int firstAlike;

    private long open;
    private long memoryWanted;
    private long coresWanted;
    private int slotsWanted;
    private int steps;

    /** The room must hold none of the containers. */
    static PackingOutcome solve(RemainingCapacity room) {
        OrderedContainers containers = room.containers();
        if (room.plainlyLacksMemory()) {
            return PackingOutcome.CANNOT_FIT;
        }
        boolean byNuma = false;
        for (int container = 0; container < containers.size(); container++) {
            byNuma |= room.needsOneNuma(container);
        }
        PackingBounds bounds = new PackingBounds(room, byNuma);
        long memory = 0;
        long cores = 0;
        int slots = 0;
        int grants = 0;
        for (int container = 0; container < containers.size(); container++) {
            int count = containers.ask(container).count();
            if (count > bounds.places(0, container)) {
                return PackingOutcome.CANNOT_FIT;
            }
            grants += count;
            if (!containers.isInit(container)) {
                memory += count * bounds.leastMemory[container];
                cores += count * room.coresAsked(container);
                slots += count;
            }
        }
        if (!bounds.cover(0, memory, cores, slots)) {
            return PackingOutcome.CANNOT_FIT;
        }
        if (containers.size() > MAX_CONTAINERS || grants + bounds.turns > MAX_DEPTH) {
            return PackingOutcome.GAVE_UP;
        }
        BinPacking packing = new BinPacking(room, bounds, memory, cores, slots);
        if (packing.fill(0)) {
            return PackingOutcome.FITS;
        }
        return packing.steps > MAX_STEPS ? PackingOutcome.GAVE_UP : PackingOutcome.CANNOT_FIT;
    }

    private BinPacking(RemainingCapacity room, PackingBounds bounds, long memory, long cores, int slots) {
        this.room = room;
        this.bounds = bounds;
        containers = room.containers();
        dominance = new DominanceRule(room);
        memoryWanted = memory;
        coresWanted = cores;
        slotsWanted = slots;
        wanted = new int[containers.size()];
        long tied = 0;
        long lasting = 0;
        for (int container = 0; container < wanted.length; container++) {
            wanted[container] = containers.ask(container).count();
            open |= wanted[container] > 0 ? 1L << container : 0;
            tied |= room.needsOneNuma(container) ? 1L << container : 0;
            lasting |= containers.isInit(container) ? 0 : 1L << container;
        }
        oneNuma = tied;
        steady = lasting;
        deadEnds = new DeadEndCache(containers);
        int turn = bounds.turns - 1;
        while (turn > 0 && room.alike(bounds.device[turn - 1], bounds.device[turn])) {
            turn--;
        }
        firstAlike = oneNuma == 0 ? turn : bounds.turns;
    }

    /** Whether the devices from this turn on can take all that is still wanted. */
    private boolean fill(int turn) {
        if (open == 0) {
            return true;
        }
        if (turn == bounds.turns || deadEnds.has(turn, wanted) || (oneNuma != 0 && !numasSuffice(turn))) {
            return false;
        }
        long allowed = open & bounds.fitting[turn];
        long due = turn >= firstAlike ? hardest() : 0;
        long unbound = 0;
        for (long rest = allowed; rest != 0; rest &= rest - 1) {
            int container = Long.numberOfTrailingZeros(rest);
            long bit = 1L << container;
            int later = bounds.places(turn + 1, container);
            if ((oneNuma & bit) != 0) {
                int onThisNuma = later - bounds.places(bounds.numaEnd[turn], container);
                if (wanted[container] < containers.ask(container).count()) {
                    later = onThisNuma;
                } else {
                    unbound |= bit;
                    allowed &= wanted[container] > onThisNuma + 1 ? ~bit : -1;
                }
            }
            due |= wanted[container] > later ? bit : 0;
        }
        if ((due & ~allowed) == 0 && pick(turn, allowed, due, unbound, allowed, 0)) {
            return true;
        }
        deadEnds.add(turn, wanted);
        return false;
    }

    /** Whether there is room for those that are bound to this NUMA node, and for those that it is too late for. */
    private boolean numasSuffice(int turn) {
        int end = bounds.numaEnd[turn];
        long memoryHere = 0;
        long memoryLater = 0;
        int slotsHere = 0;
        int slotsLater = 0;
        for (long rest = open & steady; rest != 0; rest &= rest - 1) {
            int container = Long.numberOfTrailingZeros(rest);
            int more = wanted[container];
            if ((oneNuma >> container & 1) != 0
                    && more < containers.ask(container).count()) {
                memoryHere += more * bounds.leastMemory[container];
                slotsHere += more;
            } else if (more > bounds.places(turn, container) - bounds.places(end, container)) {
                if (more > bounds.places(end, container) && (oneNuma >> container & 1) != 0) {
                    return false;
                }
                int later = (oneNuma >> container & 1) != 0 ? more : 1;
                memoryLater += later * bounds.leastMemory[container];
                slotsLater += later;
            }
        }
        return bounds.numaCovers(turn, memoryHere, slotsHere) && bounds.cover(end, memoryLater, 0, slotsLater);
    }

    /**
     * Tries each way to add some of the undecided containers to this turn's device.
     *
     * @param due those that must be on it
     * @param unbound those that taking it would bind to its NUMA node
     */
    private boolean pick(int turn, long allowed, long due, long unbound, long undecided, long taken) {
        if (++steps > MAX_STEPS) {
            return false;
        }
        int device = bounds.device[turn];
        for (long rest = undecided; rest != 0; rest &= rest - 1) {
            int container = Long.numberOfTrailingZeros(rest);
            long bit = 1L << container;
            if (room.fits(device, container) && !twinPassedOver(container, allowed & ~taken)) {
                if (!couldSuffice(turn, rest)) {
                    return false;
                }
                take(device, container);
                if (pick(turn, allowed, due, unbound, rest & ~bit, taken | bit)) {
                    return true;
                }
                release(device, container);
                // An init container is in nobody's way, so leaving it off cannot help.
                if (steps > MAX_STEPS || ((steady | unbound) & bit) == 0) {
                    return false;
                }
            }
            if ((due & bit) != 0) {
                return false;
            }
        }
        return bounds.cover(turn + 1, memoryWanted, coresWanted, slotsWanted)
                && !dominance.improvable(
                        device, taken, allowed & steady & ~taken & ~unbound, taken & steady & ~oneNuma, wanted)
                && fill(turn + 1);
    }

    /** Whether the later devices could take what is left, were all of these to go on this turn's device. */
    private boolean couldSuffice(int turn, long undecided) {
        long memory = memoryWanted;
        long cores = coresWanted;
        for (long rest = undecided & steady; rest != 0; rest &= rest - 1) {
            int container = Long.numberOfTrailingZeros(rest);
            memory -= bounds.leastMemory[container];
            cores -= room.coresAsked(container);
        }
        return bounds.cover(turn + 1, memory, cores, slotsWanted - Long.bitCount(undecided & steady));
    }

    /** Of equal containers that are equally far, the earlier one goes first. */
    private boolean twinPassedOver(int container, long notTaken) {
        return container > 0
                && (notTaken >> (container - 1) & 1) != 0
                && dominance.twins(container - 1, container)
                && wanted[container - 1] == wanted[container];
    }

    /** Among devices that are all alike, the largest container may as well go on the first. */
    private long hardest() {
        int first = Long.numberOfTrailingZeros(open);
        int best = first;
        for (int twin = first + 1; twin < wanted.length && dominance.twins(first, twin); twin++) {
            best = wanted[twin] > wanted[best] ? twin : best;
        }
        return 1L << best & steady;
    }

    private void take(int device, int container) {
        room.take(device, container);
        want(container, -1);
    }

    private void release(int device, int container) {
        room.release(device, container);
        want(container, 1);
    }

    private void want(int container, int more) {
        wanted[container] += more;
        open = wanted[container] == 0 ? open & ~(1L << container) : open | 1L << container;
        if (!containers.isInit(container)) {
            memoryWanted += more * bounds.leastMemory[container];
            coresWanted += more * room.coresAsked(container);
            slotsWanted += more;
        }
    }
}
