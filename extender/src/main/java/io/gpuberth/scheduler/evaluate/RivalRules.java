package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.kube.PlacementRules;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A waiting pod's anti-affinity, spread and host ports. The scheduler checks them against the pods that it knows of, which
 * leaves out those that Berth is making room for. In doubt a node counts as closed, until that other pod is bound.
 */
public record RivalRules(List<PlacementRules.AntiAffinityTerm> apartFrom, boolean hasHostPorts) {

    public static RivalRules read(JsonNode manifest) {
        PlacementRules rules = PlacementRules.read(manifest.path("spec"));
        Stream<PlacementRules.AntiAffinityTerm> spread = manifest.at("/spec/topologySpreadConstraints")
                .valueStream()
                .filter(rule -> Json.text(rule.path("whenUnsatisfiable")).equals("DoNotSchedule")
                        && rule.path("labelSelector").isObject())
                .map(rule -> new PlacementRules.AntiAffinityTerm(
                        Json.text(rule.path("topologyKey")), SelectorRequirement.of(rule.path("labelSelector"))));
        return new RivalRules(
                Stream.concat(rules.antiAffinity().stream(), spread).toList(),
                !rules.hostPorts().isEmpty());
    }

    /** The names of the nodes that the pod may be unable to use once the pods on their way have been bound. */
    public Set<String> closedNodes(PodInfo pod, Collection<NodeView> nodes) {
        Set<String> closed = new HashSet<>();
        Map<String, Set<String>> domains = new HashMap<>();
        for (NodeView node : nodes) {
            for (PodFacts rival : rivals(pod, node)) {
                if (rival.spec().repels() || (hasHostPorts && rival.spec().entangled())) {
                    closed.add(node.name());
                }
                apartFrom.stream()
                        .filter(term -> node.facts().labels().containsKey(term.topologyKey())
                                && SelectorRequirement.allHold(term.selector(), rival.labels()))
                        .forEach(term -> domains.computeIfAbsent(term.topologyKey(), key -> new HashSet<>())
                                .add(node.facts().label(term.topologyKey())));
            }
        }
        domains.forEach((key, values) -> nodes.stream()
                .filter(node -> values.contains(node.facts().labels().get(key)))
                .forEach(node -> closed.add(node.name())));
        return closed;
    }

    private static List<PodFacts> rivals(PodInfo pod, NodeView node) {
        return node.reservations().isEmpty()
                ? List.of()
                : node.reservationsAgainst(pod)
                        .map(rival -> rival.pod().facts())
                        .toList();
    }
}
