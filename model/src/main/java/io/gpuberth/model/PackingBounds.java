package io.gpuberth.model;

import java.util.Arrays;

/**
 * The devices in the order in which {@link BinPacking} fills them, and the most that those from each turn on could
 * take. Sets of containers are bits, and mean nothing for a pod of over 64.
 */
final class PackingBounds {
    /** How many devices could take any container. */
    final int turns;

    final int[] device;
    /** By turn, the containers that fit the device alone. */
    final long[] fitting;
    /** By turn, the first turn of the next NUMA node. */
    final int[] numaEnd;
    /** By container, the least memory that it takes on any device. None for an init container. */
    final long[] leastMemory;

    private final RemainingCapacity room;
    private final int containers;
    private final int[] places;
    private final long[] memory;
    private final long[] cores;
    private final int[] slots;

    PackingBounds(RemainingCapacity room, boolean byNuma) {
        this.room = room;
        containers = room.containers().size();
        device = new int[room.devices()];
        turns = sortDevices(byNuma);
        fitting = new long[turns];
        numaEnd = new int[turns];
        leastMemory = new long[containers];
        places = new int[(turns + 1) * containers];
        memory = new long[turns + 1];
        cores = new long[turns + 1];
        slots = new int[turns + 1];
        Arrays.fill(leastMemory, 0, room.containers().steady(), Long.MAX_VALUE);
        for (int turn = turns - 1; turn >= 0; turn--) {
            boolean last = turn == turns - 1 || (byNuma && room.numa(device[turn]) != room.numa(device[turn + 1]));
            numaEnd[turn] = last ? turn + 1 : numaEnd[turn + 1];
            add(turn);
        }
    }

    /** On how many devices from this turn on the container fits alone. */
    int places(int turn, int container) {
        return places[turn * containers + container];
    }

    /** Whether the devices from this turn on have that much in all. */
    boolean cover(int turn, long memoryWanted, long coresWanted, int slotsWanted) {
        return memoryWanted <= memory[turn] && coresWanted <= cores[turn] && slotsWanted <= slots[turn];
    }

    /** Whether the devices from this turn to the end of their NUMA node have that much in all. */
    boolean numaCovers(int turn, long memoryWanted, int slotsWanted) {
        int end = numaEnd[turn];
        return memoryWanted <= memory[turn] - memory[end] && slotsWanted <= slots[turn] - slots[end];
    }

    /** The fullest first, since few sets of containers fit them. */
    private int sortDevices(boolean byNuma) {
        int count = 0;
        for (int next = 0; next < device.length; next++) {
            if (room.slots(next) > 0 && room.cores(next) > 0 && room.memory(next) >= 0) {
                int at = count++;
                for (; at > 0 && before(next, device[at - 1], byNuma); at--) {
                    device[at] = device[at - 1];
                }
                device[at] = next;
            }
        }
        return count;
    }

    private boolean before(int one, int other, boolean byNuma) {
        if (byNuma && room.numa(one) != room.numa(other)) {
            return room.numa(one) < room.numa(other);
        }
        return room.memory(one) != room.memory(other)
                ? room.memory(one) < room.memory(other)
                : room.cores(one) < room.cores(other);
    }

    private void add(int turn) {
        int at = device[turn];
        int steady = room.containers().steady();
        long set = 0;
        long allMemory = 0;
        long allCores = 0;
        long fewestCores = Long.MAX_VALUE;
        long previous = 0;
        boolean ascending = true;
        int all = 0;
        int smallest = 0;
        for (int container = containers - 1; container >= 0; container--) {
            boolean fits = room.fits(at, container);
            places[turn * containers + container] = places(turn + 1, container) + (fits ? 1 : 0);
            set |= fits ? 1L << container : 0;
            if (fits && container < steady) {
                long size = room.memoryAsked(at, container);
                leastMemory[container] = Math.min(leastMemory[container], size);
                ascending &= size >= previous;
                previous = size;
                all++;
                allMemory += size;
                smallest += allMemory <= room.memory(at) ? 1 : 0;
                allCores += room.coresAsked(container);
                fewestCores = Math.min(fewestCores, room.coresAsked(container));
            }
        }
        // Percentages come before amounts, so the last containers are not always the smallest.
        int most = Math.min(ascending ? smallest : all, room.slots(at));
        while (most > 1 && most * fewestCores > room.cores(at)) {
            most--;
        }
        fitting[turn] = set;
        memory[turn] = memory[turn + 1] + Math.min(most == 1 && ascending ? previous : allMemory, room.memory(at));
        cores[turn] = cores[turn + 1] + Math.min(allCores, room.cores(at));
        slots[turn] = slots[turn + 1] + most;
    }
}
