package io.gpuberth.scheduler.bind;

import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.Telemetry;
import org.jspecify.annotations.Nullable;

/** Accounts for a bind's time, by cause. */
final class BindWaitTimes {
    private final EventLoop loop;
    private final Telemetry telemetry;
    private Telemetry.@Nullable WaitCause cause;
    private long since;

    BindWaitTimes(EventLoop loop, Telemetry telemetry) {
        this.loop = loop;
        this.telemetry = telemetry;
    }

    void enter(Telemetry.WaitCause next) {
        if (next != cause) {
            end();
            cause = next;
            since = loop.nanos();
        }
    }

    void end() {
        if (cause != null) {
            telemetry.waited(cause, loop.nanos() - since);
            cause = null;
        }
    }

    String describe() {
        return switch (cause == null ? Telemetry.WaitCause.API : cause) {
            case API -> "the API server";
            case WATCH -> "this replica's watch to catch up";
            case RIVAL -> "earlier binds to the node";
            case HAND_OFF -> "the node's kubelet to take up an earlier pod";
            case NODE_LOCK -> "the node lock";
        };
    }
}
