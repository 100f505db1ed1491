package io.gpuberth.model.amd;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a node's labels and device count tell of its partitions. The labels outrank the table of models, unless they
 * are left from before a repartition: the labeller reads the GPUs only when it starts.
 */
record PartitionEvidence(@Nullable GpuModel model, AmdNode.Labeller labeller, Advertised advertised) {
    /** Instinct platforms hold no more, which tells a count of partitions from a count of GPUs. */
    private static final int MOST_GPUS = 8;

    /** The labelled mode, unless the node has too many devices for it. */
    Optional<Mode> labelledMode() {
        return Optional.ofNullable(labeller.mode()).filter(mode -> isPossible(mode.compute()));
    }

    /** The split that the mode label names, that the memory label implies, or that alone gives so many devices. */
    Optional<Mode.Compute> knownCompute() {
        List<Mode.Compute> possible = possibleComputes();
        return labelledMode()
                .map(Mode::compute)
                .or(() -> only(possible.stream()
                        .filter(compute -> isNear(labelledMib(), tableMib(compute)))
                        .toList()))
                .or(() -> only(possible));
    }

    /** Failing that, the coarsest possible split, by preference one that the table lists. Never show it as the mode. */
    Optional<Mode.Compute> likelyCompute() {
        List<Mode.Compute> possible = possibleComputes();
        return knownCompute()
                .or(() -> possible.stream()
                        .filter(compute -> model != null && model.lists(compute))
                        .findFirst())
                .or(() -> possible.stream().findFirst());
    }

    boolean contradicts(Mode mode) {
        return labelledMode().filter(labelled -> !labelled.equals(mode)).isPresent()
                || knownCompute().filter(compute -> compute != mode.compute()).isPresent();
    }

    /** The devices named {@code amd.com/gpu}, with only as much of their mode as is known. */
    Partition plainPartition() {
        // A whole GPU has one memory partition; of any other split, only the label tells.
        String mode = labelledMode()
                .map(Mode::label)
                .or(() -> knownCompute()
                        .map(compute -> compute == Mode.Compute.SPX
                                ? new Mode(compute, Mode.Memory.NPS1).label()
                                : compute.label()))
                .orElse("");
        return new Partition(mode, likelyCompute().map(this::memoryMib).orElse(labelledMib()));
    }

    /** The devices that are known to be in this mode. */
    Partition partition(Mode mode) {
        if (advertised.named().size() <= 1) {
            return new Partition(mode.label(), memoryMib(mode.compute()));
        }
        List<Long> sizes = labeller.devicesByGib().entrySet().stream()
                .filter(size -> size.getValue().equals(advertised.named().get(mode)))
                .map(size -> size.getKey() * 1024L)
                .filter(mib -> !isOfAnotherSplit(mib, mode.compute()))
                .toList();
        return new Partition(mode.label(), only(sizes).orElse(tableMib(mode.compute())));
    }

    /** What the table says that a partition has; 0 for an unknown model. */
    long tableMib(Mode.Compute compute) {
        return model == null ? 0 : model.partitionMib(compute);
    }

    /** Within a tenth, since the label is rounded and the driver keeps some memory. */
    static boolean isNear(long mib, long tableMib) {
        return Math.abs(tableMib - mib) * 10 < tableMib;
    }

    private long memoryMib(Mode.Compute compute) {
        Mode labelled = labeller.mode();
        boolean stale = labelled == null ? isOfAnotherSplit(labelledMib(), compute) : labelled.compute() != compute;
        return labelledMib() == 0 || stale ? tableMib(compute) : labelledMib();
    }

    private boolean isOfAnotherSplit(long mib, Mode.Compute compute) {
        if (model == null || isNear(mib, tableMib(compute))) {
            return false;
        }
        return (compute != Mode.Compute.SPX && mib >= 2 * tableMib(compute))
                || model.computes().stream().anyMatch(other -> isNear(mib, tableMib(other)));
    }

    private List<Mode.Compute> possibleComputes() {
        return model == null
                ? List.of()
                : model.computes().stream().filter(this::isPossible).toList();
    }

    private boolean isPossible(Mode.Compute compute) {
        return model == null || advertised.plain() <= MOST_GPUS * model.parts(compute);
    }

    private long labelledMib() {
        return labeller.partitionGib() * 1024L;
    }

    private static <T> Optional<T> only(List<T> candidates) {
        return candidates.size() == 1 ? Optional.of(candidates.get(0)) : Optional.empty();
    }
}
