package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a pod's spec says of its node, and of the pods beside it.
 *
 * @param spec only its selector, affinity and tolerations
 */
public record PlacementRules(JsonNode spec, Set<String> hostPorts, List<AntiAffinityTerm> antiAffinity) {
    /** A required one. */
    public record AntiAffinityTerm(String topologyKey, List<SelectorRequirement> selector) {}

    public static PlacementRules read(JsonNode spec) {
        ObjectNode kept = Json.object();
        Stream.of("nodeSelector", "affinity", "tolerations")
                .filter(spec::has)
                .forEach(field -> kept.set(field, spec.get(field)));
        Set<String> hostPorts = spec.path("containers")
                .valueStream()
                .flatMap(container -> container.path("ports").valueStream())
                .filter(port -> port.path("hostPort").asInt(0) > 0)
                .map(port -> port.path("hostPort").asInt(0) + "/" + Json.text(port.path("protocol")))
                .collect(Collectors.toSet());
        List<AntiAffinityTerm> terms = spec.at(
                        "/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution")
                .valueStream()
                .filter(term -> term.path("labelSelector").isObject())
                .map(term -> new AntiAffinityTerm(
                        Json.text(term.path("topologyKey")), SelectorRequirement.of(term.path("labelSelector"))))
                .toList();
        return new PlacementRules(kept, hostPorts, terms);
    }

    public NodeMatcher matcher() {
        return new NodeMatcher(spec);
    }

    /** Whether this pod cannot run on the node while another pod of its namespace is on the other node. */
    public boolean excludes(
            NodeFacts node, PlacementRules other, Map<String, String> otherLabels, NodeFacts otherNode) {
        return (!hostPorts.isEmpty()
                        && node.name().equals(otherNode.name())
                        && !Collections.disjoint(hostPorts, other.hostPorts))
                || (!antiAffinity.isEmpty()
                        && antiAffinity.stream()
                                .anyMatch(term -> node.labels().containsKey(term.topologyKey())
                                        && node.label(term.topologyKey())
                                                .equals(otherNode.labels().get(term.topologyKey()))
                                        && SelectorRequirement.allHold(term.selector(), otherLabels)));
    }
}
