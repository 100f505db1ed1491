package io.gpuberth.model.amd;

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
}
