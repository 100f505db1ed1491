package io.gpuberth.device;

import java.util.List;

/**
 * A resource name that Berth manages.
 *
 * @param pool the resource of the pool that it draws on
 * @param factor how many of the pool's units one of it stands for, in a pod's limit and in a quota
 * @param otherPools further pools whose pods a quota on it is charged for
 */
public record ManagedResource(String name, Role role, String pool, int factor, List<String> otherPools) {
    public ManagedResource(String name, Role role, String pool) {
        this(name, role, pool, 1, List.of());
    }

    public enum Role {
        /** Nodes advertise it. The others only qualify it, so the scheduler must ignore them. */
        ADVERTISED,
        MEMORY,
        MEMORY_PERCENT,
        CORES,
        /** A container's priority on its card. It plays no part in placement. */
        PRIORITY
    }

    public static ManagedResource advertised(String name) {
        return new ManagedResource(name, Role.ADVERTISED, name);
    }

    /** An amount in the pool's unit as one of this resource, rounded up. */
    public long covering(long amount) {
        return ContainerLimits.inUnits(amount, factor);
    }
}
