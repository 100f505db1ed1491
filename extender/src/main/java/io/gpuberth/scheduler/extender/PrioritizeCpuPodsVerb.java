package io.gpuberth.scheduler.extender;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Host;
import io.gpuberth.model.policy.Scores;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.extender.PrioritizeVerb.HostPriority;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Steers a pod without devices away from nodes whose free devices need its CPU and memory. The scheduler calls it
 * through a second extender entry, which cannot leave out device pods. Those get no score here, or they would have two.
 */
final class PrioritizeCpuPodsVerb {
    private final ClusterCache cache;
    private final NodeEvaluator evaluator;
    private final ExpectedCpuPods expected;

    PrioritizeCpuPodsVerb(ClusterCache cache, NodeEvaluator evaluator) {
        this.cache = cache;
        this.evaluator = evaluator;
        this.expected = new ExpectedCpuPods(cache, evaluator::nanos);
    }

    List<HostPriority> answer(ExtenderArgs args, PodInfo pod) {
        if (pod.managed()) {
            return List.of();
        }
        List<String> names = args.nodeNames() != null
                ? args.nodeNames()
                : args.nodeObjects().stream()
                        .map(node -> ObjectRef.of("Node", node.tree()).name())
                        .toList();
        Map<String, Host> onTheirWay = expected.requestsBesides(pod);
        double[] costs = names.stream()
                .mapToDouble(name -> cost(name, pod, onTheirWay.getOrDefault(name, Host.NONE)))
                .toArray();
        IntStream.range(0, costs.length)
                .boxed()
                .min(Comparator.comparingDouble(node -> costs[node]))
                .ifPresent(cheapest -> expected.expect(pod, names.get(cheapest)));
        return Scores.ofStranded(costs).stream()
                .map(score -> new HostPriority(names.get(score.node()), score.score()))
                .toList();
    }

    /** Nodes outside the scope are judged too: left without a score, they would drive pods onto Berth's. */
    private double cost(String name, PodInfo pod, Host onTheirWay) {
        NodeView node = cache.anyView(name);
        return node == null
                ? Double.POSITIVE_INFINITY
                : evaluator.stranded(node, pod.demand().host(), onTheirWay);
    }
}
