package io.gpuberth.device.amd.partition;

import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Run;

/** A run in words, for progress lines, Events and the list. */
final class Narration {
    private Narration() {}

    static String beginning(Run run) {
        return "to " + run.profile() + ", by " + run.origin().label()
                + (run.note().isEmpty() ? "" : ", " + run.note());
    }

    static String entering(Run run) {
        return switch (run.step()) {
            case CLAIMED -> "claimed for " + run.profile();
            case DRAINING -> "[1/4] closed to new pods; evicting";
            case TAINTED -> "[2/4] tainted amd-dcm=up:NoExecute";
            case PARTITIONING -> "[3/4] asked DCM for " + run.profile();
            case VERIFYING -> "[4/4] DCM succeeded; untainted, and fenced until the device plugin agrees";
            case DONE, ABANDONED, UNVERIFIED, FAILED -> run.step().label();
        };
    }

    static String ending(Run run, AmdNode node) {
        return switch (run.step()) {
            case ABANDONED -> "abandoned: " + run.note() + ". The GPUs were not touched, and the node is open again.";
            case UNVERIFIED ->
                "unverified: " + run.note() + ". The node stays fenced, and opens by itself once its restarted"
                        + " device plugin agrees with the profile.";
            case FAILED ->
                "failed: " + run.note() + ". The node stays fenced"
                        + (run.marks().taint() == null ? "" : " and tainted") + "; apply a profile again, or revert.";
            default ->
                "done: " + run.profile() + (run.dropLabel() ? " with the label removed" : "") + ", advertising "
                        + node.advertised();
        };
    }
}
