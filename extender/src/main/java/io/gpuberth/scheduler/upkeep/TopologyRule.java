package io.gpuberth.scheduler.upkeep;

import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * One required pod affinity, anti-affinity or spread constraint of a pod.
 *
 * @param key the node label whose values are its domains
 * @param namespaces empty for all. The labels of namespaces are not known here, so a selector of them selects all
 * @param selectsItself whether it counts pods like the one that has it
 */
record TopologyRule(
        RuleKind kind,
        String key,
        List<SelectorRequirement> selector,
        Set<String> namespaces,
        boolean selectsItself,
        int maxSkew,
        int minDomains) {
    enum RuleKind {
        AFFINITY,
        ANTI_AFFINITY,
        SPREAD
    }

    static List<TopologyRule> allOf(JsonNode pod) {
        JsonNode affinity = pod.at("/spec/affinity");
        List<TopologyRule> rules = new ArrayList<>();
        affinity.path("podAffinity")
                .path(SchedulingRules.REQUIRED)
                .forEach(term -> rules.add(read(RuleKind.AFFINITY, term, pod)));
        affinity.path("podAntiAffinity")
                .path(SchedulingRules.REQUIRED)
                .forEach(term -> rules.add(read(RuleKind.ANTI_AFFINITY, term, pod)));
        pod.at("/spec/topologySpreadConstraints")
                .valueStream()
                .filter(spread -> Json.text(spread.path("whenUnsatisfiable")).equals("DoNotSchedule"))
                .forEach(spread -> rules.add(read(RuleKind.SPREAD, spread, pod)));
        return rules;
    }

    private static TopologyRule read(RuleKind kind, JsonNode term, JsonNode pod) {
        String namespace = Json.text(pod.at("/metadata/namespace"));
        Map<String, String> labels = Json.texts(pod.at("/metadata/labels"), key -> true);
        List<SelectorRequirement> selector = new ArrayList<>(SelectorRequirement.of(term.path("labelSelector")));
        if (!term.path("labelSelector").isObject()) {
            // A missing selector selects no pod.
            selector.add(new SelectorRequirement("", "In", Set.of()));
        }
        term.path("matchLabelKeys")
                .valueStream()
                .map(Json::text)
                .filter(labels::containsKey)
                .forEach(key -> selector.add(new SelectorRequirement(key, "In", Set.of(labels.getOrDefault(key, "")))));
        Set<String> listed =
                term.path("namespaces").valueStream().map(Json::text).collect(Collectors.toSet());
        Set<String> namespaces =
                term.hasNonNull("namespaceSelector") ? Set.of() : listed.isEmpty() ? Set.of(namespace) : listed;
        boolean selectsItself = (namespaces.isEmpty() || namespaces.contains(namespace))
                && SelectorRequirement.allHold(selector, labels);
        return new TopologyRule(
                kind,
                Json.text(term.path("topologyKey")),
                selector,
                namespaces,
                selectsItself,
                term.path("maxSkew").asInt(1),
                term.path("minDomains").asInt(1));
    }

    /**
     * What it asks of a node's labels, with the pods that are bound now.
     *
     * @param pod a spread counts only the nodes that it selects
     */
    List<SelectorRequirement> requirements(List<NodeView> nodes, NodeMatcher pod) {
        Map<String, Long> counts = new HashMap<>();
        for (NodeView node : nodes) {
            if (node.facts().labels().containsKey(key) && (kind != RuleKind.SPREAD || pod.selects(node.facts()))) {
                counts.merge(
                        node.facts().label(key),
                        node.boundPods().stream()
                                .filter(bound -> selects(bound.pod().facts()))
                                .count(),
                        Long::sum);
            }
        }
        long least = counts.size() < minDomains
                ? 0
                : counts.values().stream().min(Long::compare).orElse(0L);
        long allowed = kind == RuleKind.SPREAD ? least + maxSkew - (selectsItself ? 1 : 0) : 0;
        Set<String> above = counts.entrySet().stream()
                .filter(domain -> domain.getValue() > allowed)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
        // The first of the pods that attract each other may go anywhere.
        if (above.isEmpty() && (kind != RuleKind.AFFINITY || selectsItself)) {
            return List.of();
        }
        return List.of(new SelectorRequirement(key, kind == RuleKind.AFFINITY ? "In" : "NotIn", above));
    }

    /** Whether placing one pod can close a whole zone, rack or the like to the next. */
    boolean closesDomains() {
        return selectsItself && kind != RuleKind.AFFINITY && !key.equals(NewNodeAffinity.HOSTNAME);
    }

    boolean keepsOnePerNode() {
        return selectsItself && kind == RuleKind.ANTI_AFFINITY && key.equals(NewNodeAffinity.HOSTNAME);
    }

    private boolean selects(PodFacts other) {
        return (namespaces.isEmpty() || namespaces.contains(other.namespace()))
                && !(kind == RuleKind.SPREAD && other.deleting())
                && SelectorRequirement.allHold(selector, other.labels());
    }
}
