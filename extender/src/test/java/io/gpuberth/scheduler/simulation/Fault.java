package io.gpuberth.scheduler.simulation;

/** What can go wrong, each with its chance at every opportunity in a run that has it. */
enum Fault {
    /** The replica dies, just before or just after it has sent a request. */
    CRASH(0.02),
    /** The replica stops for a while, just before or just after it has sent a request. */
    PAUSE(0.05),
    LOST_REQUEST(0.05),
    LOST_REPLY(0.05),
    /** It may arrive after its sender has given up, or died. */
    DELAYED_REQUEST(0.12),
    THROTTLED(0.08),
    WATCH_LAG(0.06),
    LOST_EVENT(0.02),
    LATE_EVENT(0.02),
    REPEATED_EVENT(0.05),
    EXPIRED_WATCH(0.01),
    /** The scheduler gives up on a bind that is still running, and starts again. */
    HANG_UP(0.25),
    SLOW_KUBELET(0.5),
    /** The rest of the world moves between two calls of one Allocate. */
    SLOW_PLUGIN(0.2),
    /** Someone else writes to a pod or a node. */
    FOREIGN_WRITE(0.4),
    POD_DELETED(0.35),
    /** With a grace period of 0, just after its Binding. The kubelet calls the plugin for it all the same. */
    DELETED_IN_HAND_OFF(0.3),
    /** Someone's webhook drops the intent or the finalizer from a write. */
    MUTATING_WEBHOOK(0.15),
    /** A bound pod comes to have a field that cannot be read. */
    ODD_FIELD(0.3),
    /** For a while, with the node's devices still advertised. */
    PLUGIN_DOWN(0.4),
    /** It joins while pods are being placed, and one replica hears of it late. */
    NODE_JOINS_LATE(0.5),
    NODE_REPLACED(0.4),
    CARD_LOST(0.3);

    final double chance;

    Fault(double chance) {
        this.chance = chance;
    }
}
