package io.gpuberth.model;

import org.jspecify.annotations.Nullable;

/**
 * The policies that a pod names. Null leaves the choice to the node or the cluster.
 *
 * @param numaFirst fill one NUMA node before the next
 * @param linksFirst the links between devices count for more than the device policy
 */
public record Preference(
        @Nullable Strategy amongNodes, @Nullable Strategy amongDevices, boolean numaFirst, boolean linksFirst) {
    public static final Preference NONE = new Preference(null, null, false, false);
}
