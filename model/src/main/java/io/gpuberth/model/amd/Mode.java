package io.gpuberth.model.amd;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** How one AMD GPU is split: its compute partitioning and its memory partitioning, such as CPX with NPS4. */
public record Mode(Compute compute, Memory memory) implements Comparable<Mode> {
    public enum Compute {
        SPX,
        DPX,
        QPX,
        CPX,
        /** Three partitions, as on an MI300A. DCM cannot set it. */
        TPX;

        /** Only CPX differs between models. */
        public int parts(int cpxParts) {
            return switch (this) {
                case SPX -> 1;
                case DPX -> 2;
                case TPX -> 3;
                case QPX -> 4;
                case CPX -> cpxParts;
            };
        }

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public enum Memory {
        NPS1,
        NPS2,
        NPS4
    }

    public static List<Mode> all() {
        return Arrays.stream(Compute.values())
                .flatMap(compute -> Arrays.stream(Memory.values()).map(memory -> new Mode(compute, memory)))
                .toList();
    }

    /** Reads {@code cpx_nps4}, {@code CPX+NPS4} or {@code CPX-NPS4}. */
    public static Optional<Mode> named(String text) {
        String label = normalized(text);
        return all().stream().filter(mode -> mode.label().equals(label)).findFirst();
    }

    /** A mode or half of one, spelled as {@link #label} spells it. */
    public static String normalized(String text) {
        return text.strip().toLowerCase(Locale.ROOT).replaceAll("\\s*[-+_/ ]\\s*", "_");
    }

    /** As the device plugin names it. */
    public String label() {
        return (compute + "_" + memory).toLowerCase(Locale.ROOT);
    }

    @Override
    public int compareTo(Mode other) {
        return compute == other.compute ? memory.compareTo(other.memory) : compute.compareTo(other.compute);
    }

    @Override
    public String toString() {
        return compute + "_" + memory;
    }
}
