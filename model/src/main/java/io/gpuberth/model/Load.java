package io.gpuberth.model;

/**
 * An amount of one device, whether that is its capacity, what is in use, or what a container would add.
 *
 * @param slots a number of containers
 * @param memory in the unit of the pool's {@link Plugin}
 * @param cores percent of the device's compute
 */
public record Load(int slots, long memory, int cores) {
    public static final Load NONE = new Load(0, 0, 0);

    /** The slot capacity of a device that only its memory limits. */
    public static final int UNLIMITED_SLOTS = Integer.MAX_VALUE;

    public Load plus(Load other) {
        return new Load(slots + other.slots, memory + other.memory, cores + other.cores);
    }

    public Load minus(Load other) {
        return new Load(slots - other.slots, memory - other.memory, cores - other.cores);
    }

    public Load max(Load other) {
        return new Load(Math.max(slots, other.slots), Math.max(memory, other.memory), Math.max(cores, other.cores));
    }

    public boolean exceeds(Load capacity) {
        return slots > capacity.slots || memory > capacity.memory || cores > capacity.cores;
    }

    /** The share of the capacity that this takes: of memory where the device has a size, else of slots. */
    public double shareOf(Load capacity) {
        return capacity.memory > 0 ? (double) memory / capacity.memory : (double) slots / Math.max(1, capacity.slots);
    }
}
