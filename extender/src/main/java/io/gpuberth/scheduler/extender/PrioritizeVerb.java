package io.gpuberth.scheduler.extender;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.policy.Scores;
import io.gpuberth.scheduler.bind.ExpectedBinds;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.util.List;
import java.util.function.IntFunction;

/** Scores the few nodes on which a pod would cost least. */
final class PrioritizeVerb {
    record HostPriority(String host, int score) {}

    private final ClusterCache cache;
    private final NodeEvaluator evaluator;
    private final ExpectedBinds expectedBinds;

    PrioritizeVerb(ClusterCache cache, NodeEvaluator evaluator, ExpectedBinds expectedBinds) {
        this.cache = cache;
        this.evaluator = evaluator;
        this.expectedBinds = expectedBinds;
    }

    List<HostPriority> answer(ExtenderArgs args, PodInfo pod) {
        if (!pod.demand().wantsDevices()) {
            return List.of();
        }
        PodEvaluation evaluation = evaluator.evaluate(pod);
        List<String> names = args.nodeNames();
        List<HostPriority> scores = names != null
                ? scores(evaluation.costs(names.stream().map(cache::view).toList()), names::get)
                : scoreObjects(evaluation, args.nodeObjects());
        expectedBinds.expect(pod);
        return scores;
    }

    private List<HostPriority> scoreObjects(PodEvaluation evaluation, List<RawObject> nodes) {
        double[] costs =
                nodes.stream().mapToDouble(node -> cost(evaluation, node)).toArray();
        return scores(
                costs,
                position -> ObjectRef.of("Node", nodes.get(position).tree()).name());
    }

    /** One at a time, since the views of thousands of nodes that differ from the cache's would fill the heap. */
    private double cost(PodEvaluation evaluation, RawObject node) {
        try {
            return evaluation.costs(List.of(cache.viewOf(cache.vendors().facts().node(node.tree()))))[0];
        } catch (BadInput reportedByFilter) {
            return Double.POSITIVE_INFINITY;
        }
    }

    private static List<HostPriority> scores(double[] costs, IntFunction<String> nameAt) {
        return Scores.of(costs).stream()
                .map(score -> new HostPriority(nameAt.apply(score.node()), score.score()))
                .toList();
    }
}
