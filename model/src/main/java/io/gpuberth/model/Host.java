package io.gpuberth.model;

/** The CPU and memory of a node, or a pod's request for them. */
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
