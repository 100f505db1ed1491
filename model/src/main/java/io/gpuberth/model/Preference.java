package io.gpuberth.model;

import org.jspecify.annotations.Nullable;

/**
 * The placement policies that a pod names in its annotations. They rank the places that fit, while a {@link Selector}
 * decides which fit. A null policy leaves the choice to the node or the cluster.
 *
 * @param numaFirst fill one NUMA node before the next
 * @param linksFirst the links between devices count for more than the device policy
 */
public record Preference(
        @Nullable Strategy amongNodes, @Nullable Strategy amongDevices, boolean numaFirst, boolean linksFirst) {
    public static final Preference NONE = new Preference(null, null, false, false);
}
