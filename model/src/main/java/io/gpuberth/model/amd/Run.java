package io.gpuberth.model.amd;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One repartition of one node and how far it has come, as stored in an annotation of that node. {@link Procedure} has a
 * diagram of the steps.
 *
 * @param since when it reached this step
 * @param gpus the node's physical GPUs, noted while they could still be told
 * @param dropLabel remove DCM's labels at the end
 * @param note why it ended badly, or why it began
 */
public record Run(
        String id,
        Origin origin,
        String profile,
        int gpus,
        boolean dropLabel,
        Step step,
        Instant since,
        Marks marks,
        String note) {

    public enum Origin {
        COMMAND,
        DEMAND;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public enum Step {
        CLAIMED,
        DRAINING,
        TAINTED,
        PARTITIONING,
        VERIFYING,
        DONE,
        /** It ended before DCM was asked, and the node is as it was. */
        ABANDONED,
        /** DCM succeeded, but the plugin did not follow in time. The node opens by itself once it does. */
        UNVERIFIED,
        /** The GPUs are in an unknown state, and the node stays closed. */
        FAILED;

        public boolean isActive() {
            return compareTo(DONE) < 0;
        }

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * What earlier steps leave for later ones.
     *
     * @param taint the {@code timeAdded} of DCM's taint, while this run holds it
     * @param asked DCM has been asked, by this run or by an unfinished one before it
     * @param pluginSeen the plugin's pod was recognized, so its return can be awaited
     * @param eventsAfter DCM's Events up to this version are about earlier runs
     */
    public record Marks(@Nullable Instant taint, boolean asked, boolean pluginSeen, long eventsAfter) {
        public static final Marks NONE = new Marks(null, false, false, 0);

        Marks withTaint(@Nullable Instant added) {
            return new Marks(added, asked, pluginSeen, eventsAfter);
        }
    }

    Run at(Step next, Instant now, Marks newMarks) {
        return new Run(id, origin, profile, gpus, dropLabel, next, now, newMarks, note);
    }

    public Run noting(String newNote) {
        return new Run(id, origin, profile, gpus, dropLabel, step, since, marks, newNote);
    }
}
