package io.gpuberth.model.amd;

import java.util.List;

/**
 * The next action of a repartition, as {@link Procedure} decides it: wait, write to the node, or withdraw. The caller
 * carries it out.
 */
public sealed interface Move {
    /** Evict these pods, if any, and look again. */
    record Wait(String awaited, List<Tenant> evict) implements Move {
        static Wait on(String awaited) {
            return new Wait(awaited, List.of());
        }
    }

    /** One guarded write of the node: the record, the taints that it implies, and DCM's labels. */
    record Write(Run run, Labels labels) implements Move {}

    /** Remove the run from the node, since too many other nodes are being repartitioned. */
    record Withdraw() implements Move {}

    enum Labels {
        KEEP,
        /** Remove the profile and the state. */
        CLEAR,
        /** Set the profile and remove the state, which would otherwise be the last run's. */
        ASK,
        /** Set the state to success, in case DCM's own write was lost. */
        CONFIRM
    }
}
