package io.gpuberth.device;

/**
 * A resource name that Berth manages.
 *
 * @param pool the resource of the pool that it draws on
 */
public record ManagedResource(String name, Role role, String pool) {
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
}
