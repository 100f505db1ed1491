package io.gpuberth.model;

import java.util.Locale;

/** Why a pod does not fit. Among the reasons for one device, a later one is a nearer miss. */
public enum Reason {
    INVALID_POD,
    UNKNOWN_NODE,
    NO_DEVICES,
    BAD_INVENTORY,
    /** The vendor keeps new pods off for now, as during a repartition. */
    FENCED,
    ONE_CONTAINER_ONLY,
    CANNOT_STEER,
    CANNOT_SHARE,
    TOO_FEW_DEVICES,
    ID_NOT_SELECTED,
    TYPE_NOT_SELECTED,
    MODE_NOT_SELECTED,
    BELOW_MIN_MEMORY,
    LARGER_THAN_DEVICE,
    UNSUPPORTED_MODE,
    UNHEALTHY,
    CORDONED,
    DEVICES_TAKEN,
    NEEDS_UNUSED_DEVICE,
    NOT_ENOUGH_MEMORY,
    NOT_ENOUGH_CORES,
    UNLOCATED_POD,
    NUMA_SPLIT,
    RESERVED,
    QUOTA,
    HAND_OFF_STALLED,
    /** The node's kubelet failed the last device pod, so the next ones wait. */
    ADMISSION_FAILED,
    /** The search among the pod's containers was cut short, so the pod might have fitted. */
    SEARCH_LIMIT,
    /** The node is left to another scheduler. */
    OUT_OF_SCOPE,
    /** The node advertises less of a share resource than its pods name, so its kubelet would reject the pod. */
    SHARE_TOTAL,
    /** The pod replaces one that is being moved off the node. */
    MOVED_AWAY,
    /** No device with room holds a pod that this one must share a device with. */
    DEVICE_AFFINITY,
    /** The devices with room hold pods that this one must not share a device with. */
    DEVICE_ANTI_AFFINITY,
    /** Some members of the pod's group do not exist yet. */
    GROUP_INCOMPLETE,
    /** The members of the pod's group do not all fit at once. */
    GROUP_DOES_NOT_FIT;

    /** Whether a node that refuses for this reason comes nearer to fitting than one that refuses for the other. */
    public boolean isNearerThan(Reason other) {
        return this != OUT_OF_SCOPE && (other == OUT_OF_SCOPE || compareTo(other) > 0);
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
