package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Text;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.model.Reason;
import io.gpuberth.report.explain.Explanation.CauseCode;
import io.gpuberth.report.explain.Explanation.PodCause;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import java.util.Optional;

/** Why a pod's group holds it back. */
final class GroupCause {
    private GroupCause() {}

    /** For a pod of the cluster. */
    static Optional<PodCause> of(PodInfo pod, ClusterCache cache, NodeEvaluator evaluator) {
        return cache.groups()
                .starting(pod)
                .map(group -> evaluator.search(group).place().refusal())
                .map(refusal -> refusal.reason() == Reason.GROUP_INCOMPLETE
                        ? incomplete(RefusalMessages.cause(refusal))
                        : new PodCause(
                                CauseCode.GROUP_DOES_NOT_FIT,
                                RefusalMessages.cause(refusal),
                                "Make room for all of them: the group holds nothing until then."));
    }

    /** For a manifest, whose file makes that many members. With {@code apart}, its other pods come too late or join other groups. */
    static Optional<PodCause> ofManifest(PodInfo pod, ClusterCache cache, int members, boolean apart) {
        return cache.groups()
                .starting(pod)
                .filter(group -> group.missing() > members - 1)
                .map(group -> "the group " + Text.quote(group.name()) + " starts whole, and the file makes only "
                        + members + " of its " + group.size() + " pods")
                .map(message -> apart
                        ? new PodCause(
                                CauseCode.GROUP_INCOMPLETE,
                                message + " at once under one controller",
                                "Give the pods of several Jobs one " + GroupMembership.NAME
                                        + ", and a StatefulSet podManagementPolicy: Parallel.")
                        : incomplete(message));
    }

    private static PodCause incomplete(String message) {
        return new PodCause(
                CauseCode.GROUP_INCOMPLETE,
                message,
                "Create the other pods, or lower " + GroupMembership.SIZE
                        + ". A pod with a scheduling gate or a faulty request does not count.");
    }
}
