package io.gpuberth.model.amd;

import java.util.Locale;

/** Whether an AMD node takes GPU pods, and if not, why. */
public enum State {
    READY,
    REPARTITIONING,
    FAILED,
    /** Its plugin advertises something else than its profile implies. */
    MISMATCH,
    /** Its record of a run is damaged, or from a later release. */
    UNREADABLE,
    /** It runs HAMi's fork of the plugin, which advertises slots and not partitions. */
    UNSUPPORTED;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
