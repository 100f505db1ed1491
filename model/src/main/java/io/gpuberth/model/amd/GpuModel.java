package io.gpuberth.model.amd;

import java.util.Set;

/**
 * One model of GPU.
 *
 * @param deviceIds PCI ids, in lower-case hex
 * @param modes the pairs that its firmware accepts
 */
public record GpuModel(String name, Set<String> deviceIds, int memoryGib, int cpxParts, Set<Mode> modes) {
    public int parts(Mode.Compute compute) {
        return compute.parts(cpxParts);
    }

    public long partitionMib(Mode.Compute compute) {
        return memoryGib * 1024L / parts(compute);
    }
}
