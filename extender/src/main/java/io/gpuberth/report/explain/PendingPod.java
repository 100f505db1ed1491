package io.gpuberth.report.explain;

import io.gpuberth.device.AffinitySelectors;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A device pod with no node, and Berth's reason. Unlike an {@link Explanation}, it needs only the cache. */
public record PendingPod(String namespace, String name, List<Explanation.ContainerRequest> asks, String reason) {

    /** Sorted by namespace and name. */
    public static List<PodInfo> pods(ClusterCache cache) {
        return cache.pods().stream()
                .filter(pod ->
                        pod.managed() && !pod.facts().bound() && !pod.facts().deleting() && cache.serves(pod.facts()))
                .sorted(Comparator.comparing((PodInfo pod) -> pod.facts().namespace())
                        .thenComparing(pod -> pod.facts().name()))
                .toList();
    }

    public static List<PendingPod> describe(List<PodInfo> pods, ClusterCache cache, NodeEvaluator evaluator) {
        record SameRequest(
                String namespace,
                PodSpec spec,
                Demand demand,
                String fault,
                Map<String, String> labels,
                AffinitySelectors selectors,
                @Nullable GroupMembership group) {}
        Map<SameRequest, String> reasons = new HashMap<>();
        return pods.stream()
                .map(pod -> new PendingPod(
                        pod.facts().namespace(),
                        pod.facts().name(),
                        Explanation.ContainerRequest.of(pod.facts()),
                        reasons.computeIfAbsent(
                                new SameRequest(
                                        pod.facts().namespace(),
                                        pod.facts().spec(),
                                        pod.demand(),
                                        pod.fault(),
                                        pod.facts().labels(),
                                        pod.selectors(),
                                        pod.facts().group()),
                                unused -> reason(pod, cache, evaluator))))
                .toList();
    }

    private static String reason(PodInfo pod, ClusterCache cache, NodeEvaluator evaluator) {
        if (!pod.fault().isEmpty()) {
            return pod.fault();
        }
        PodEvaluation evaluation = evaluator.evaluate(pod);
        Refusal nearest = null;
        for (NodeView node : cache.nodes()) {
            Refusal refusal = evaluation.refusal(node);
            if (refusal == null) {
                return cache.groups()
                        .starting(pod)
                        .map(group -> evaluator.search(group).place().refusal())
                        .map(RefusalMessages::cause)
                        .orElse("a node has room on its devices, so the cause is outside Berth");
            }
            nearest = nearest == null || refusal.reason().isNearerThan(nearest.reason()) ? refusal : nearest;
        }
        if (nearest == null) {
            return cache.outsideNodes().isEmpty()
                    ? "the cluster has no nodes"
                    : "no node matches Berth's node-selector";
        }
        return nearest.reason() == Reason.NO_DEVICES
                ? "no node has " + nearest.resource() + " devices"
                : RefusalMessages.cause(nearest);
    }
}
