package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Cluster;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Labels a device pod on each node that has any, so that a placeholder's anti-affinity rules the node out. One pod is
 * enough, and only while a node is wanted.
 */
record InUseLabeller(Cluster cluster, ClusterCache cache, WorkQueue workQueue) {
    static final String LABEL = "gpuberth.io/node-in-use";

    /** An autoscaler overlooks the lowest priorities. */
    private static final Comparator<PodInfo> BEST =
            Comparator.comparingInt(PodInfo::priority).thenComparing(PodInfo::uid);

    void labelNodes(BooleanSupplier stillWanted) {
        for (NodeView node : cache.nodes()) {
            String name = node.name();
            if (podToLabel(node).isPresent()) {
                workQueue.add(
                        List.of(LABEL, name),
                        Duration.ZERO,
                        () -> Optional.ofNullable(cache.view(name))
                                .filter(now -> stillWanted.getAsBoolean())
                                .flatMap(InUseLabeller::podToLabel)
                                .map(pod -> cluster.patch(pod.facts().patch().label(Map.of(LABEL, "true")))));
            }
        }
    }

    /** Whether the node has a pod that keeps placeholders off it, or will once it is admitted and labelled. */
    static boolean isInUse(NodeView node) {
        return node.boundPods().stream()
                .map(BoundPod::pod)
                .anyMatch(pod -> mayCarryLabel(pod) && pod.priority() >= WaitingPods.LOWEST_PRIORITY);
    }

    /** Never a DaemonSet's pod: cluster-autoscaler copies those, with their labels, to the nodes that it imagines. */
    private static boolean mayCarryLabel(PodInfo pod) {
        return pod.demand().wantsDevices() && !pod.facts().deleting() && !NodeTemplates.isDaemon(pod);
    }

    /** Never one that the kubelet has yet to admit, which its plugin may be writing to. */
    private static Optional<PodInfo> podToLabel(NodeView node) {
        List<PodInfo> pods = node.boundPods().stream()
                .map(BoundPod::pod)
                .filter(pod -> mayCarryLabel(pod) && pod.facts().reported())
                .toList();
        int highestLabelled = pods.stream()
                .filter(pod -> "true".equals(pod.facts().labels().get(LABEL)))
                .mapToInt(PodInfo::priority)
                .max()
                .orElse(Integer.MIN_VALUE);
        return highestLabelled >= WaitingPods.LOWEST_PRIORITY
                ? Optional.empty()
                : pods.stream().filter(pod -> pod.priority() > highestLabelled).max(BEST);
    }
}
