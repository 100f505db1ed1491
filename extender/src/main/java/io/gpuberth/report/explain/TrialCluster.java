package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PlacementRules;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Allocation;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.QuotaTrial;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A copy of the cluster in which pods can be placed and ended. Only the nodes that differ are kept. */
final class TrialCluster {
    private record AddedPod(PodFacts pod, NodeFacts node) {
        boolean excludes(AddedPod other) {
            return pod.namespace().equals(other.pod.namespace())
                    && pod.waiting()
                            .rules()
                            .excludes(node, other.pod.waiting().rules(), other.pod.labels(), other.node);
        }

        boolean mayExclude() {
            PlacementRules rules = pod.waiting().rules();
            return !rules.hostPorts().isEmpty() || !rules.antiAffinity().isEmpty();
        }
    }

    private final ClusterCache cache;
    private final NodeEvaluator evaluator;
    private final QuotaTrial quotas;
    private final Map<String, NodeView> changed = new HashMap<>();
    private final Map<String, AddedPod> added = new HashMap<>();
    private final List<AddedPod> excluding = new ArrayList<>();

    TrialCluster(ClusterCache cache, NodeEvaluator evaluator) {
        this(cache, evaluator, cache.quotas().trial());
    }

    private TrialCluster(ClusterCache cache, NodeEvaluator evaluator, QuotaTrial quotas) {
        this.cache = cache;
        this.evaluator = evaluator;
        this.quotas = quotas;
    }

    TrialCluster copy() {
        TrialCluster copy = new TrialCluster(cache, evaluator, quotas.copy());
        copy.changed.putAll(changed);
        copy.added.putAll(added);
        copy.excluding.addAll(excluding);
        return copy;
    }

    ClusterCache cache() {
        return cache;
    }

    NodeEvaluator evaluator() {
        return evaluator;
    }

    QuotaTrial quotas() {
        return quotas;
    }

    /** The node as it is in this copy. */
    NodeView view(NodeView node) {
        return changed.getOrDefault(node.name(), node);
    }

    /** Good until the next change. */
    PodEvaluation evaluate(PodInfo pod) {
        return evaluator.evaluate(pod).supposing(changed).within(quotas.headroom(pod));
    }

    void add(PodInfo pod, NodeView node, Allocation devices) {
        changed.put(node.name(), view(node).with(pod, devices));
        quotas.add(new BoundPod(pod, devices, List.of(), ""), node.idle());
        AddedPod placed = new AddedPod(pod.facts(), node.facts());
        added.put(pod.uid(), placed);
        if (placed.mayExclude()) {
            excluding.add(placed);
        }
    }

    void end(PodInfo pod) {
        NodeView known = cache.anyView(pod.facts().node());
        if (known != null) {
            NodeView node = view(known);
            node.boundPods().stream()
                    .filter(each -> each.pod().uid().equals(pod.uid()))
                    .forEach(each -> quotas.remove(each, node.idle()));
            changed.put(node.name(), node.without(Set.of(pod.uid())));
        }
    }

    /** Whether the pod exists in this copy alone. */
    boolean isAdded(PodFacts pod) {
        return added.containsKey(pod.uid());
    }

    /** Whether pod anti-affinity or a host port keeps the pod off the node, because of a pod that was added. */
    boolean keepsApart(PodInfo pod, NodeView node) {
        AddedPod next = new AddedPod(pod.facts(), node.facts());
        return (next.mayExclude() ? added.values() : excluding)
                .stream().anyMatch(other -> next.excludes(other) || other.excludes(next));
    }
}
