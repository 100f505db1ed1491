package io.gpuberth.model;

/** Remembers some of the points from which {@link BinPacking} found no way on. Forgetting one costs only time. */
final class DeadEndCache {
    /** Most searches end sooner, and need no table. */
    private static final int IGNORED = 16;

    private static final int TABLE_BITS = 9;
    private static final int TURN_BITS = 11;
    private static final long[] NONE = {};

    private final OrderedContainers containers;
    private long[] table = NONE;
    private int seen;

    DeadEndCache(OrderedContainers containers) {
        this.containers = containers;
    }

    boolean has(int turn, int[] wanted) {
        if (table.length == 0) {
            return false;
        }
        long key = key(turn, wanted);
        return table[slot(key)] == key;
    }

    void add(int turn, int[] wanted) {
        if (++seen == IGNORED && keysAreDistinct()) {
            table = new long[1 << TABLE_BITS];
        }
        if (table.length > 0) {
            long key = key(turn, wanted);
            table[slot(key)] = key;
        }
    }

    /** Never 0, since some device is still wanted. */
    private long key(int turn, int[] wanted) {
        long key = 0;
        for (int container = 0; container < wanted.length; container++) {
            key = key << bits(container) | wanted[container];
        }
        return key << TURN_BITS | turn;
    }

    private boolean keysAreDistinct() {
        int bits = TURN_BITS;
        for (int container = 0; container < containers.size(); container++) {
            bits += bits(container);
        }
        return bits <= Long.SIZE;
    }

    private int bits(int container) {
        return Integer.SIZE
                - Integer.numberOfLeadingZeros(containers.ask(container).count());
    }

    private static int slot(long key) {
        return (int) ((key * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - TABLE_BITS));
    }
}
