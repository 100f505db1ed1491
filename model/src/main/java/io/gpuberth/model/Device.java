package io.gpuberth.model;

/**
 * One thing that a device plugin hands out: a whole card, or a fixed partition of one. What is in use on it is kept in
 * its {@link Pool}.
 *
 * @param id unique within a node and resource, not across the cluster
 * @param type the model name, or empty when the plugin publishes none
 * @param mode how the card is shared or split, in lower case
 * @param fixedSize a container that names no size gets just its capacity, whatever the vendor's defaults are. It holds
 *     for all devices of a pool or for none
 */
public record Device(String id, String type, String mode, int numa, Load capacity, Status status, boolean fixedSize) {
    public Device(String id, String type, String mode, int numa, Load capacity, Status status) {
        this(id, type, mode, numa, capacity, status, false);
    }

    public enum Status {
        OPEN,
        UNHEALTHY,
        CORDONED,
        /** In a mode, such as MIG, whose hand-off Berth does not speak. */
        UNSUPPORTED
    }

    public Device with(Status newStatus) {
        return new Device(id, type, mode, numa, capacity, newStatus, fixedSize);
    }
}
