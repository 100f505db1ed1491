package io.gpuberth.model.amd;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * One model of AMD GPU, such as the MI300X: its memory, and the ways in which it can be split.
 *
 * @param deviceIds PCI ids, in lower-case hex
 * @param cpxParts how many partitions one GPU has in CPX mode
 * @param modes the modes that its firmware accepts
 */
public record GpuModel(String name, Set<String> deviceIds, int memoryGib, int cpxParts, Set<Mode> modes) {
    public int parts(Mode.Compute compute) {
        return compute.parts(cpxParts);
    }

    public long partitionMib(Mode.Compute compute) {
        return memoryGib * 1024L / parts(compute);
    }

    /** The splits that it can be found in, coarsest first: those listed, and any that shares its dies out evenly. */
    List<Mode.Compute> computes() {
        return Arrays.stream(Mode.Compute.values())
                .filter(compute -> compute == Mode.Compute.CPX
                        || lists(compute)
                        || (parts(compute) < cpxParts && cpxParts % parts(compute) == 0))
                .sorted(Comparator.comparingInt(this::parts))
                .toList();
    }

    boolean lists(Mode.Compute compute) {
        return modes.stream().anyMatch(mode -> mode.compute() == compute);
    }

    GpuModel withModes(Set<Mode> more) {
        Set<Mode> all = new HashSet<>(modes);
        all.addAll(more);
        return new GpuModel(name, deviceIds, memoryGib, cpxParts, Set.copyOf(all));
    }
}
