package io.gpuberth.device.amd.partition;

import io.gpuberth.kube.Event;
import io.gpuberth.kube.Event.EventType;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Run;
import java.util.Optional;

/** A run in words, for progress lines, Events and the list. */
public final class RunMessages {
    private RunMessages() {}

    public static String beginning(Run run) {
        return "to " + run.profile() + ", by " + run.origin().label()
                + (run.note().isEmpty() ? "" : ", " + run.note());
    }

    /** For the start of the drain, and for the end. */
    static Optional<Event> event(Run run, LiveAmdNode node) {
        String reason = switch (run.step()) {
            case DRAINING -> "Repartitioning";
            case DONE -> "Repartitioned";
            case ABANDONED -> "RepartitionAbandoned";
            case FAILED, UNVERIFIED -> "RepartitionFailed";
            case CLAIMED, TAINTED, PARTITIONING, VERIFYING -> null;
        };
        boolean active = run.step().isActive();
        EventType type = active || run.step() == Run.Step.DONE ? EventType.NORMAL : EventType.WARNING;
        String message = active ? beginning(run) : ending(run, node.amd());
        return Optional.ofNullable(reason)
                .map(word -> new Event(type, node.facts().ref(), node.facts().uid(), word, message, run.id()));
    }

    static String entering(Run run) {
        return switch (run.step()) {
            case CLAIMED -> "claimed for " + run.profile();
            case DRAINING -> "[1/4] closed to new pods; evicting";
            case TAINTED -> "[2/4] tainted amd-dcm=up:NoExecute";
            case PARTITIONING -> "[3/4] asked DCM for " + run.profile();
            case VERIFYING -> "[4/4] DCM succeeded; untainted, and closed until the device plugin agrees";
            case DONE, ABANDONED, UNVERIFIED, FAILED -> run.step().label();
        };
    }

    public static String ending(Run run, AmdNode node) {
        return switch (run.step()) {
            case ABANDONED -> "abandoned: " + run.note() + ". The GPUs were not touched, and the node is open again.";
            case UNVERIFIED ->
                "unverified: " + run.note() + ". The node stays closed, and opens by itself once its restarted"
                        + " device plugin agrees with the profile.";
            case FAILED ->
                "failed: " + run.note() + ". The node stays closed"
                        + (run.marks().taint() == null ? "" : " and tainted") + "; apply a profile again, or revert.";
            default ->
                "done: " + run.profile() + (run.dropLabel() ? " with the label removed" : "") + ", advertising "
                        + node.advertised();
        };
    }
}
