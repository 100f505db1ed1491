package io.gpuberth.model.amd;

/** What it takes to bring a node to a goal. */
public enum PlanAction {
    NOTHING,
    /** The GPUs are right already, and only DCM's labels come off. */
    UNLABEL,
    /** A run to the same goal is under way. */
    RESUME,
    START;

    public static PlanAction of(AmdNode node, Procedure.Goal goal) {
        Run run = node.run();
        Profile profile = goal.profile();
        if (run != null && run.step().isActive()) {
            boolean same = run.origin() == goal.origin()
                    && run.profile().equals(profile.name())
                    && run.dropLabel() == goal.dropLabel();
            return same ? RESUME : START;
        }
        if (Procedure.isAt(node, profile)) {
            return goal.dropLabel() ? UNLABEL : NOTHING;
        }
        boolean wholeAndUnlabelled = goal.revert()
                && node.state() == State.READY
                && node.profileName().isEmpty()
                && profile.layout(node.gpus()).agreesWith(node.advertised(), node.model())
                && node.misfits(profile).isEmpty();
        return wholeAndUnlabelled ? NOTHING : START;
    }
}
