package io.gpuberth.model;

/**
 * An amount of CPU and main memory, as opposed to devices: what a node has, or what a pod requests. It does not stand
 * for a machine; {@link NodeState} does.
 */
public record Host(long milliCpu, long memoryBytes) {
    public static final Host NONE = new Host(0, 0);

    public Host plus(Host other) {
        return new Host(milliCpu + other.milliCpu, memoryBytes + other.memoryBytes);
    }

    public Host minus(Host other) {
        return new Host(milliCpu - other.milliCpu, memoryBytes - other.memoryBytes);
    }

    public boolean holds(Host other) {
        return other.milliCpu <= milliCpu && other.memoryBytes <= memoryBytes;
    }
}
