package io.gpuberth.model;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * What is left of each device while one pod's containers are put on and taken off. It applies the rules of
 * {@link Fit#rejects} to plain arrays, so that a search allocates nothing.
 */
final class RemainingCapacity {
    /**
     * Cores are counted in halves. A container that sets no limit needs one half and takes none, and a device that
     * does not count cores has just that one.
     */
    private static final long ALL_CORES = 200;

    private final Pool pool;
    private final Selector selector;
    private final OrderedContainers containers;
    private final int[] slots;
    private final long[] memory;
    private final long[] cores;
    /** The free slots that a device must have for a container to take all its cores. */
    private final int[] slotsIfUnused;
    /** By device and container. Devices of one size share a row. */
    private final long[][] memoryAsked;

    private final long[] coresAsked;
    private final boolean[] held;
    private final boolean[] usable;
    private final int[] numa;
    private final int steady;

    /** Each container takes a device as it is, so the amounts in its ask do not apply. */
    private final boolean fixedSizes;

    private boolean emptied;

    RemainingCapacity(Pool pool, Selector selector, OrderedContainers containers) {
        this.pool = pool;
        this.selector = selector;
        this.containers = containers;
        int devices = pool.devices().size();
        slots = new int[devices];
        memory = new long[devices];
        cores = new long[devices];
        slotsIfUnused = new int[devices];
        memoryAsked = new long[devices][];
        usable = new boolean[devices];
        numa = new int[devices];
        fixedSizes = devices > 0 && pool.devices().get(0).fixedSize();
        steady = containers.steady();
        held = new boolean[devices * containers.size()];
        coresAsked = new long[containers.size()];
        for (int container = 0; container < coresAsked.length; container++) {
            coresAsked[container] =
                    fixedSizes ? 0 : 2L * containers.ask(container).cores();
        }
        long previousSize = -1;
        for (int at = 0; at < devices; at++) {
            Device device = pool.devices().get(at);
            usable[at] = device.status() == Device.Status.OPEN && selector.rejects(device, pool.plugin()) == null;
            numa[at] = device.numa();
            memoryAsked[at] = device.capacity().memory() == previousSize ? memoryAsked[at - 1] : memoryOn(device);
            previousSize = device.capacity().memory();
        }
        measure();
    }

    /** Takes the pod's containers off. */
    void releaseAll() {
        Arrays.fill(held, false);
        measure();
    }

    /** Takes the pod's containers off, and all other pods too. */
    void empty() {
        emptied = true;
        releaseAll();
    }

    /** The pool without this pod. */
    Pool pool() {
        return emptied ? pool.emptied() : pool;
    }

    Selector selector() {
        return selector;
    }

    private void measure() {
        Load unlocated = !emptied && pool.unlocated().slots() > 0 ? pool.unlocated() : Load.NONE;
        for (int at = 0; at < slots.length; at++) {
            if (usable[at]) {
                Load capacity = pool.devices().get(at).capacity();
                Load used = emptied ? Load.NONE : pool.loads().get(at);
                int most = selector.unusedOnly() ? Math.min(1, capacity.slots()) : capacity.slots();
                slots[at] = most - used.slots() - unlocated.slots();
                memory[at] = capacity.memory() - used.memory() - unlocated.memory();
                cores[at] = capacity.cores() > 0 ? 2L * (capacity.cores() - used.cores() - unlocated.cores()) : 1;
                slotsIfUnused[at] = capacity.cores() == 100 ? most : 0;
            }
        }
    }

    private long[] memoryOn(Device device) {
        long[] row = new long[containers.size()];
        for (int container = 0; container < row.length; container++) {
            row[container] = containers.ask(container).memoryOn(device);
        }
        return row;
    }

    OrderedContainers containers() {
        return containers;
    }

    int devices() {
        return slots.length;
    }

    int slots(int device) {
        return slots[device];
    }

    long memory(int device) {
        return memory[device];
    }

    long cores(int device) {
        return cores[device];
    }

    long memoryAsked(int device, int container) {
        return memoryAsked[device][container];
    }

    long coresAsked(int container) {
        return coresAsked[container];
    }

    int numa(int device) {
        return numa[device];
    }

    /** Whether the container has several devices that must share a NUMA node. */
    boolean needsOneNuma(int container) {
        return selector.oneNuma() && containers.ask(container).count() > 1;
    }

    /** Whether the two devices could take the same sets of containers. */
    boolean alike(int one, int other) {
        return memory[one] == memory[other]
                && cores[one] == cores[other]
                && slots[one] == slots[other]
                && pool.devices()
                        .get(one)
                        .capacity()
                        .equals(pool.devices().get(other).capacity());
    }

    /** Whether the amounts asked for exceed all free memory, leaving out what is too little for any of them. */
    boolean plainlyLacksMemory() {
        long lacking = 0;
        long smallest = Long.MAX_VALUE;
        for (int container = 0; container < steady; container++) {
            Ask ask = containers.ask(container);
            lacking += ask.memory() * ask.count();
            smallest = Math.min(smallest, ask.memory());
        }
        for (int device = 0; device < memory.length; device++) {
            lacking -= memory[device] >= smallest && slots[device] > 0 ? memory[device] : 0;
        }
        return lacking > 0 && !fixedSizes;
    }

    /** Whether the container fits beside those before it. */
    boolean fits(int device, int container) {
        return container >= steady
                ? initFits(device, container)
                : fits(device, container, slots[device], memory[device], cores[device]);
    }

    /** Whether a steady container would fit in place of another, or of none (-1), and leave these cores over. */
    boolean fitsInstead(int device, int container, int other, long coresOver) {
        return other < 0
                ? fits(device, container, slots[device], memory[device], cores[device] - coresOver)
                : fits(
                        device,
                        container,
                        slots[device] + 1,
                        memory[device] + memoryAsked[device][other],
                        cores[device] + coresAsked[other] - coresOver);
    }

    private boolean initFits(int device, int init) {
        int freeSlots = slots[device];
        long freeMemory = memory[device];
        long freeCores = cores[device];
        for (int other = 0; other < containers.steady(); other++) {
            if (holds(device, other) && !containers.runsBeside(other, init)) {
                freeSlots++;
                freeMemory += memoryAsked[device][other];
                freeCores += coresAsked[other];
            }
        }
        return fits(device, init, freeSlots, freeMemory, freeCores);
    }

    private boolean fits(int device, int container, int freeSlots, long freeMemory, long freeCores) {
        long wanted = coresAsked[container];
        return memoryAsked[device][container] <= freeMemory
                && freeSlots > 0
                && wanted <= freeCores
                && freeCores > 0
                && (wanted != ALL_CORES || freeSlots >= slotsIfUnused[device]);
    }

    void take(int device, int container) {
        held[device * coresAsked.length + container] = true;
        if (container < steady) {
            slots[device]--;
            memory[device] -= memoryAsked[device][container];
            cores[device] -= coresAsked[container];
        }
    }

    void release(int device, int container) {
        held[device * coresAsked.length + container] = false;
        if (container < steady) {
            slots[device]++;
            memory[device] += memoryAsked[device][container];
            cores[device] += coresAsked[container];
        }
    }

    int[] devicesOf(int container) {
        return IntStream.range(0, slots.length)
                .filter(device -> holds(device, container))
                .toArray();
    }

    boolean holds(int device, int container) {
        return held[device * coresAsked.length + container];
    }
}
