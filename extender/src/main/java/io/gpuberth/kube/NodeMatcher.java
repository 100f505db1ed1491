package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Which nodes a pod may run on, as the scheduler's NodeUnschedulable, TaintToleration and NodeAffinity plugins decide.
 * Read it once for a pod, and ask it about any number of nodes. Immutable.
 */
public final class NodeMatcher {
    public enum NodeRule {
        CORDON,
        TAINT,
        NODE_SELECTOR,
        NODE_AFFINITY
    }

    /** A rule that keeps the pod off a node. Only {@link NodeRule#TAINT} comes with a taint. */
    public record Mismatch(NodeRule rule, @Nullable NodeTaint taint) {}

    /** An empty key or effect stands for any. It expires if it has {@code tolerationSeconds}. */
    private record Toleration(String key, String operator, String value, String effect, boolean expires) {
        static Toleration read(JsonNode toleration) {
            return new Toleration(
                    Json.text(toleration.path("key")),
                    Json.text(toleration.path("operator")),
                    Json.text(toleration.path("value")),
                    Json.text(toleration.path("effect")),
                    toleration.hasNonNull("tolerationSeconds"));
        }

        boolean tolerates(NodeTaint taint) {
            return (key.isEmpty() || key.equals(taint.key()))
                    && (effect.isEmpty() || effect.equals(taint.effect()))
                    && switch (operator) {
                        case "", "Equal" -> value.equals(taint.value());
                        case "Exists" -> true;
                        // Behind a feature gate, without which the API server stores no such pod.
                        case "Gt", "Lt" -> SelectorRequirement.holds(operator, Set.of(value), taint.value());
                        default -> false;
                    };
        }
    }

    private record AffinityTerm(List<SelectorRequirement> labels, List<SelectorRequirement> fields) {
        static AffinityTerm read(JsonNode term) {
            return new AffinityTerm(
                    SelectorRequirement.expressions(term.path("matchExpressions")),
                    SelectorRequirement.expressions(term.path("matchFields")));
        }

        boolean matches(NodeFacts node) {
            return !(labels.isEmpty() && fields.isEmpty())
                    && SelectorRequirement.allHold(labels, node.labels())
                    && fields.stream().allMatch(field -> field.values().size() == 1)
                    && SelectorRequirement.allHold(fields, Map.of("metadata.name", node.name()));
        }
    }

    private record PreferredTerm(AffinityTerm term, int weight) {}

    private static final NodeTaint UNSCHEDULABLE = new NodeTaint("node.kubernetes.io/unschedulable", "", "NoSchedule");

    private final List<Toleration> tolerations;
    private final List<SelectorRequirement> nodeSelector;
    private final List<PreferredTerm> preferred;

    /** Null without required affinity, whereas an empty list matches no node. */
    private final @Nullable List<AffinityTerm> affinity;

    /** From the {@code spec} of a pod or of a pod template. */
    public NodeMatcher(JsonNode podSpec) {
        tolerations =
                podSpec.path("tolerations").valueStream().map(Toleration::read).toList();
        nodeSelector = SelectorRequirement.equalities(podSpec.path("nodeSelector"));
        JsonNode required = podSpec.at("/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution");
        affinity = required.isObject()
                ? required.path("nodeSelectorTerms")
                        .valueStream()
                        .map(AffinityTerm::read)
                        .toList()
                : null;
        preferred = podSpec.at("/affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution")
                .valueStream()
                .map(each -> new PreferredTerm(
                        AffinityTerm.read(each.path("preference")),
                        each.path("weight").asInt(0)))
                .toList();
    }

    public boolean matches(NodeFacts node) {
        return mismatches(node).isEmpty();
    }

    /** All that keeps the pod off the node, in the order of {@link NodeRule}. */
    public List<Mismatch> mismatches(NodeFacts node) {
        List<Mismatch> found = new ArrayList<>();
        if (node.cordoned() && !tolerates(UNSCHEDULABLE)) {
            found.add(new Mismatch(NodeRule.CORDON, null));
        }
        for (NodeTaint taint : node.taints()) {
            boolean bars = taint.effect().equals("NoSchedule") || taint.effect().equals("NoExecute");
            boolean repeatsCordon = node.cordoned() && taint.equals(UNSCHEDULABLE);
            if (bars && !repeatsCordon && !tolerates(taint)) {
                found.add(new Mismatch(NodeRule.TAINT, taint));
            }
        }
        if (!SelectorRequirement.allHold(nodeSelector, node.labels())) {
            found.add(new Mismatch(NodeRule.NODE_SELECTOR, null));
        }
        if (!matchesAffinity(node)) {
            found.add(new Mismatch(NodeRule.NODE_AFFINITY, null));
        }
        return found;
    }

    /** By node selector and required node affinity alone. */
    public boolean selects(NodeFacts node) {
        return SelectorRequirement.allHold(nodeSelector, node.labels()) && matchesAffinity(node);
    }

    /** The weights of the preferred node affinity that the node meets, added up. */
    public int preference(NodeFacts node) {
        return preferred.stream()
                .filter(each -> each.term().matches(node))
                .mapToInt(PreferredTerm::weight)
                .sum();
    }

    public boolean tolerates(NodeTaint taint) {
        return tolerations.stream().anyMatch(each -> each.tolerates(taint));
    }

    /** Whether a running pod stays under a NoExecute taint. Kubernetes goes by the first toleration that matches. */
    public boolean toleratesForever(NodeTaint taint) {
        return tolerations.stream()
                .filter(each -> each.tolerates(taint))
                .findFirst()
                .filter(each -> !each.expires())
                .isPresent();
    }

    private boolean matchesAffinity(NodeFacts node) {
        return affinity == null || affinity.stream().anyMatch(term -> term.matches(node));
    }
}
