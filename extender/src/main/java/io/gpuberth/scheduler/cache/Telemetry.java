package io.gpuberth.scheduler.cache;

import io.gpuberth.kube.WatchSource;
import io.gpuberth.model.Reason;
import io.gpuberth.scheduler.bind.stored.RoomPlan;

/** What the serving code counts. Every label is from a fixed set. */
public interface Telemetry {
    Telemetry NONE = new Telemetry() {};

    /** What a bind waits for. */
    enum WaitCause {
        API,
        WATCH,
        /** An earlier bind to the same node, under the same quota, or of a partner or a group. */
        RIVAL,
        HAND_OFF,
        NODE_LOCK
    }

    /** A write that no bind of this replica's asked for. */
    enum Repair {
        FENCED_INTENT,
        EXPIRED_INTENT,
        /** A node lock whose pod is gone. */
        DEAD_LOCK,
        WOKEN_POD
    }

    default void answered(String verb, long nanos, boolean error) {}

    default void refused(Reason reason, int nodes) {}

    default void waited(WaitCause cause, long nanos) {}

    default void repaired(Repair repair) {}

    default void evicted(RoomPlan.PlanCause cause) {}

    default void abandoned(RoomPlan.PlanCause cause) {}

    default void audited(WatchSource source, int differences) {}
}
