package io.gpuberth.model;

/**
 * What one container wants of one resource: {@code count} distinct devices, and the same amount of each.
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
