package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.kube.Controller;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.model.policy.Scores;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What a pod prefers of its node, for the few pods whose node filter must choose before the scheduler can score. It
 * follows the scheduler's plugins and their default weights: taints 3; node affinity, pod affinity and spread 2 each.
 */
public final class SoftPreferences {
    private static final String PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
    private static final String ZONE = "topology.kubernetes.io/zone";
    private static final Set<String> SPREAD_BY_DEFAULT = Set.of("ReplicaSet", "StatefulSet", "ReplicationController");

    private final PodFacts pod;
    private final JsonNode spec;
    private final Collection<NodeView> cluster;

    public SoftPreferences(PodFacts pod, JsonNode manifest, Collection<NodeView> cluster) {
        this.pod = pod;
        this.spec = manifest.path("spec");
        this.cluster = cluster;
    }

    /** The node that the scheduler would choose, with Berth's own scores added. {@code nodes} is not empty. */
    public NodeView best(List<NodeView> nodes, double[] costs) {
        double[] total = new double[nodes.size()];
        NodeMatcher matcher = new NodeMatcher(spec);
        add(total, 3, nodes, node -> (double) -node.taints().stream()
                .filter(taint -> taint.effect().equals("PreferNoSchedule") && !matcher.tolerates(taint))
                .count());
        add(total, 2, nodes, matcher::preference);
        add(total, 2, nodes, sum(Stream.concat(podTerms("podAffinity", 1), podTerms("podAntiAffinity", -1))));
        add(total, 2, nodes, sum(spread()));
        Scores.of(costs).forEach(score -> total[score.node()] += (double) score.score() / Scores.BEST);
        return nodes.get(IntStream.range(0, nodes.size())
                .boxed()
                .min(Comparator.comparingDouble((Integer at) -> -total[at])
                        .thenComparingDouble(at -> costs[at])
                        .thenComparing(at -> nodes.get(at).name()))
                .orElseThrow());
    }

    /** Scales the scores so that the worst node gets 0 and the best the whole weight. */
    private static void add(double[] total, int weight, List<NodeView> nodes, ToDoubleFunction<NodeFacts> score) {
        double[] raw = nodes.stream().map(NodeView::facts).mapToDouble(score).toArray();
        DoubleSummaryStatistics range = Arrays.stream(raw).summaryStatistics();
        if (range.getMax() > range.getMin()) {
            Arrays.setAll(
                    total, at -> total[at] + weight * (raw[at] - range.getMin()) / (range.getMax() - range.getMin()));
        }
    }

    private Stream<ToDoubleFunction<NodeFacts>> podTerms(String kind, int sign) {
        return spec.path("affinity").path(kind).path(PREFERRED).valueStream().map(weighted -> {
            JsonNode term = weighted.path("podAffinityTerm");
            Set<String> listed =
                    term.path("namespaces").valueStream().map(Json::text).collect(Collectors.toSet());
            Set<String> namespaces = listed.isEmpty() ? Set.of(pod.namespace()) : listed;
            // The labels of namespaces are not known here, so a selector of them counts as selecting all.
            Predicate<PodFacts> inScope =
                    other -> term.has("namespaceSelector") || namespaces.contains(other.namespace());
            return perPodInDomain(
                    Json.text(term.path("topologyKey")),
                    inScope.and(selectedBy(term)),
                    sign * weighted.path("weight").asInt(0));
        });
    }

    private Stream<ToDoubleFunction<NodeFacts>> spread() {
        JsonNode constraints = spec.path("topologySpreadConstraints");
        Controller controller = pod.controller();
        if (constraints.isEmpty() && controller != null && SPREAD_BY_DEFAULT.contains(controller.kind())) {
            return Stream.of(spreadOver(ZONE, other -> controller.equals(other.controller())));
        }
        return constraints
                .valueStream()
                .filter(each -> Json.text(each.path("whenUnsatisfiable")).equals("ScheduleAnyway"))
                .map(each -> spreadOver(
                        Json.text(each.path("topologyKey")),
                        selectedBy(each).and(other -> other.namespace().equals(pod.namespace()))));
    }

    /** The scheduler ranks a node that lacks the label below all that have it. */
    private ToDoubleFunction<NodeFacts> spreadOver(String topologyKey, Predicate<PodFacts> counted) {
        ToDoubleFunction<NodeFacts> score = perPodInDomain(topologyKey, counted, -1);
        double last =
                cluster.stream().map(NodeView::facts).mapToDouble(score).min().orElse(0) - 1;
        return node -> node.labels().containsKey(topologyKey) ? score.applyAsDouble(node) : last;
    }

    private static Predicate<PodFacts> selectedBy(JsonNode term) {
        List<SelectorRequirement> selector = SelectorRequirement.of(term.path("labelSelector"));
        return other -> term.path("labelSelector").isObject() && SelectorRequirement.allHold(selector, other.labels());
    }

    private ToDoubleFunction<NodeFacts> perPodInDomain(String topologyKey, Predicate<PodFacts> counted, int weight) {
        Map<String, Long> byDomain = new HashMap<>();
        for (NodeView node : cluster) {
            if (node.facts().labels().containsKey(topologyKey)) {
                long pods = Stream.concat(
                                node.boundPods().stream().map(BoundPod::pod),
                                node.assumedPods().stream().map(AssumedPod::pod))
                        .map(PodInfo::facts)
                        .filter(other -> !other.uid().equals(pod.uid()) && counted.test(other))
                        .count();
                byDomain.merge(node.facts().label(topologyKey), pods, Long::sum);
            }
        }
        return node -> (double) weight * byDomain.getOrDefault(node.label(topologyKey), 0L);
    }

    private static ToDoubleFunction<NodeFacts> sum(Stream<ToDoubleFunction<NodeFacts>> scores) {
        List<ToDoubleFunction<NodeFacts>> all = scores.toList();
        return node ->
                all.stream().mapToDouble(score -> score.applyAsDouble(node)).sum();
    }
}
