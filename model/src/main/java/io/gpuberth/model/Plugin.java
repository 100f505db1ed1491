package io.gpuberth.model;

import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;

/**
 * A description of the device plugin that serves a {@link Pool}: its unit of memory, and what it can and cannot do. It
 * is plain data, not an extension point.
 *
 * @param memoryUnitBytes the size of one unit of {@link Load#memory()}
 */
public record Plugin(long memoryUnitBytes, Set<Trait> traits) {
    public static final long MIB = 1L << 20;
    public static final long GIB = 1L << 30;

    public enum Trait {
        /** It gives the container the device that the scheduler chose. Otherwise the kubelet picks. */
        STEERABLE,
        /** Several containers may use one device. */
        SHARING,
        /** It can serve only pods in which exactly one container asks, and that an app container. */
        ONE_CONTAINER,
        /** Its devices are partitions of several sizes under one name, so the smallest that fits is best. */
        PARTITIONED,
        /** Its devices are replicas under MPS, and it fails a container that asks for more than one. */
        ONE_REPLICA,
        /** Each device is one of several replicas of a card, and has that part of the card's memory and cores. */
        REPLICAS
    }

    /** Costing a node compares plugins, and enum sets compare in one step. */
    public Plugin {
        Set<Trait> copy = EnumSet.noneOf(Trait.class);
        copy.addAll(traits);
        traits = copy;
    }

    public static Plugin of(long memoryUnitBytes, Trait... traits) {
        return new Plugin(memoryUnitBytes, Set.of(traits));
    }

    @Override
    public Set<Trait> traits() {
        return Collections.unmodifiableSet(traits);
    }

    public boolean is(Trait trait) {
        return traits.contains(trait);
    }
}
