package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Where the required anti-affinity of running pods keeps another pod out. In doubt, it does. */
final class RepellingPods {
    /** @param namespace empty if the term may reach into others */
    private record RepellingTerm(String namespace, List<SelectorRequirement> selector, String topologyKey) {}

    /** The values of the topology key that each term closes. */
    private final Map<RepellingTerm, Set<String>> domains = new HashMap<>();

    private final Set<String> nodesWithUnknownTerms = new HashSet<>();

    RepellingPods(List<NodeView> nodes, Manifests manifests) {
        for (NodeView node : nodes) {
            Stream.concat(
                            node.boundPods().stream().map(BoundPod::pod),
                            node.assumedPods().stream().map(AssumedPod::pod))
                    .map(PodInfo::facts)
                    .filter(pod -> pod.spec().repels())
                    .forEach(pod -> manifests
                            .find(pod.ref())
                            .ifPresentOrElse(
                                    manifest -> add(pod, manifest, node.facts()),
                                    () -> nodesWithUnknownTerms.add(node.name())));
        }
    }

    /** The nodes that are closed to the pod. */
    Predicate<NodeFacts> repelling(PodFacts pod) {
        List<Map.Entry<RepellingTerm, Set<String>>> terms = domains.entrySet().stream()
                .filter(each -> (each.getKey().namespace().isEmpty()
                                || each.getKey().namespace().equals(pod.namespace()))
                        && SelectorRequirement.allHold(each.getKey().selector(), pod.labels()))
                .toList();
        return node -> nodesWithUnknownTerms.contains(node.name())
                || terms.stream()
                        .anyMatch(term -> term.getValue()
                                .contains(domain(node, term.getKey().topologyKey())));
    }

    private void add(PodFacts pod, JsonNode manifest, NodeFacts node) {
        for (JsonNode term :
                manifest.at("/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution")) {
            boolean reachesOut = !term.path("namespaces").isEmpty() || term.hasNonNull("namespaceSelector");
            String key = Json.text(term.path("topologyKey"));
            domains.computeIfAbsent(
                            new RepellingTerm(
                                    reachesOut ? "" : pod.namespace(),
                                    SelectorRequirement.of(term.path("labelSelector")),
                                    key),
                            unused -> new HashSet<>())
                    .add(domain(node, key));
        }
    }

    /** A node without the label stands alone. No label's value has a slash. */
    private static String domain(NodeFacts node, String topologyKey) {
        return node.labels().getOrDefault(topologyKey, "node/" + node.name());
    }
}
