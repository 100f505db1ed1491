package io.gpuberth.model;

/**
 * One container's request for one resource: {@code count} different devices, and the same amount of each. For example,
 * {@code nvidia.com/gpu: 2} with {@code nvidia.com/gpumem: 3000} is a count of 2 and a memory of 3000. A pod's asks for
 * one resource make up a {@link Need}.
 *
 * @param memory in the pool's unit; 0 means that {@code memoryPercent} applies
 */
public record Ask(String container, Lifetime lifetime, int count, long memory, int memoryPercent, int cores) {
    public static Ask whole(String container, Lifetime lifetime, int count) {
        return new Ask(container, lifetime, count, 0, 100, 0);
    }

    public long memoryOn(Device device) {
        return memory > 0 ? memory : device.capacity().memory() * memoryPercent / 100;
    }

    public Load loadOn(Device device) {
        return new Load(1, memoryOn(device), cores);
    }

    public boolean isWhole() {
        return memory == 0 && memoryPercent == 100 && (cores == 0 || cores == 100);
    }
}
