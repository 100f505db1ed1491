package io.gpuberth.benchmark;

import java.util.Locale;

/** Whose extender is measured. */
enum ExtenderKind {
    /** See {@link FloorExtender}. */
    FLOOR,
    BERTH,
    /** Any other extender, known only by its address. */
    PEER;

    /** As it is typed on the command line. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
