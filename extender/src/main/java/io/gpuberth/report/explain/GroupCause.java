package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.model.Reason;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** Why a pod's group holds it back. */
final class GroupCause {
    private GroupCause() {}

    /** A manifest's group is taken to be filled up with copies of it. */
    static Optional<Explanation.PodCause> of(
            Explainer.ExplainedPod explained, PodInfo pod, ClusterCache cache, NodeEvaluator evaluator) {
        PodGroup group = cache.groups().starting(pod).orElse(null);
        if (group == null) {
            return Optional.empty();
        }
        for (int left = explained.exists() ? 0 : group.missing(); left > 0; left--) {
            ObjectNode copy = (ObjectNode) explained.pod().deepCopy();
            copy.withObjectProperty("metadata")
                    .put("name", pod.facts().name() + "/" + left)
                    .put("uid", "copy-" + left);
            group = group.with(cache.vendors().pod(copy));
        }
        return Optional.ofNullable(evaluator.search(group).place().refusal())
                .map(refusal -> refusal.reason() == Reason.GROUP_INCOMPLETE
                        ? new Explanation.PodCause(
                                Explanation.CauseCode.GROUP_INCOMPLETE,
                                RefusalMessages.cause(refusal),
                                "Create the other pods, or lower " + GroupMembership.SIZE
                                        + ". A pod with a scheduling gate or a faulty request does not count.")
                        : new Explanation.PodCause(
                                Explanation.CauseCode.GROUP_DOES_NOT_FIT,
                                RefusalMessages.cause(refusal),
                                "Wait for pods to end, add nodes, or raise the quota if there is one."));
    }
}
