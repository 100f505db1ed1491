package io.gpuberth.model;

/**
 * One container's request for one resource: {@code count} different devices, and the same amount of each. For example,
 * {@code nvidia.com/gpu: 2} with {@code nvidia.com/gpumem: 3000} is a count of 2 and a memory of 3000. A pod's asks for
 * one resource make up a {@link Need}.
 *
 * @param memory in the pool's unit; 0 means that {@code memoryPercent} applies. With a percentage of 100 beside
 *     it, it is only the vendor's default for a container that names no size
 */
public record Ask(String container, Lifetime lifetime, int count, long memory, int memoryPercent, int cores) {
    public static Ask whole(String container, Lifetime lifetime, int count) {
        return new Ask(container, lifetime, count, 0, 100, 0);
    }

    public long memoryOn(Device device) {
        return memory > 0 && !takesAllOf(device) ? memory : device.capacity().memory() * memoryPercent / 100;
    }

    /** A replica has only part of its card's cores, so all of its cores are fewer than 100. */
    public int coresOn(Device device) {
        return (cores == 100 || memory > 0) && takesAllOf(device)
                ? device.capacity().cores()
                : cores;
    }

    public Load loadOn(Device device) {
        return new Load(1, memoryOn(device), coresOn(device));
    }

    public boolean isWhole() {
        return memory == 0 && acceptsWhole();
    }

    /** Whether a plugin that cannot share may serve it: it names neither a size nor a part of the cores. */
    public boolean acceptsWhole() {
        return memoryPercent == 100 && (cores == 0 || cores == 100);
    }

    public boolean hasDefaultSize() {
        return memory > 0 && memoryPercent == 100;
    }

    private boolean takesAllOf(Device device) {
        return device.fixedSize() && acceptsWhole();
    }
}
