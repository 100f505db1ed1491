package io.gpuberth.report.explain;

import io.gpuberth.device.AffinitySelectors;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Controller;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.kube.WaitingFacts;
import io.gpuberth.model.Demand;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A device pod with no node, and the reason that its {@link Explanation} gives. It needs only the cache. */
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

    public static List<PendingPod> describe(List<PodInfo> pods, ClusterCache cache, Explainer explainer) {
        Map<SameRequest, String> reasons = new HashMap<>();
        return pods.stream()
                .map(pod -> new PendingPod(
                        pod.facts().namespace(),
                        pod.facts().name(),
                        Explanation.ContainerRequest.of(pod.facts()),
                        reasons.computeIfAbsent(SameRequest.of(pod, cache), unused -> explainer.reason(pod))))
                .toList();
    }

    /** Pods that are equal in this wait for the same reason. Only one for which room is kept is told apart by its UID. */
    private record SameRequest(
            String namespace,
            PodSpec spec,
            Demand demand,
            String fault,
            Map<String, String> labels,
            AffinitySelectors selectors,
            @Nullable GroupMembership group,
            @Nullable Controller controller,
            WaitingFacts waiting,
            String unschedulable,
            String uid) {
        static SameRequest of(PodInfo pod, ClusterCache cache) {
            PodFacts facts = pod.facts();
            boolean hasRoom = !facts.nominatedNode().isEmpty()
                    || !cache.movingPods().plannedNode(pod).isEmpty()
                    || Intent.of(facts).isPresent();
            return new SameRequest(
                    facts.namespace(),
                    facts.spec(),
                    pod.demand(),
                    pod.fault(),
                    facts.labels(),
                    pod.selectors(),
                    facts.group(),
                    facts.controller(),
                    facts.waiting(),
                    facts.unschedulable(),
                    hasRoom ? pod.uid() : "");
        }
    }
}
