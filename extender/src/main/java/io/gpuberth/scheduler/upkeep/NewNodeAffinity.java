package io.gpuberth.scheduler.upkeep;

import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.SelectorRequirement;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Required node affinity, as it applies to a node that does not exist yet. Such a node has none of the names that
 * others have, and Karpenter ignores a pod that mentions any.
 *
 * @param terms a node must meet all the requirements of one; with no terms, no new node will do
 */
record NewNodeAffinity(List<List<SelectorRequirement>> terms) {
    static final String HOSTNAME = "kubernetes.io/hostname";
    static final NewNodeAffinity ANY = of(List.of());

    /** Combining multiplies the terms. Leaving some out only narrows the choice of nodes. */
    private static final int MAX_TERMS = 64;

    static NewNodeAffinity of(List<SelectorRequirement> requirements) {
        return new NewNodeAffinity(
                forNewNode(requirements, HOSTNAME::equals).stream().toList());
    }

    /** From an object with {@code nodeSelectorTerms}, which may be missing. */
    static NewNodeAffinity read(JsonNode selector, Predicate<String> namesOneNode) {
        if (!selector.isObject()) {
            return ANY;
        }
        return new NewNodeAffinity(selector.path("nodeSelectorTerms")
                .valueStream()
                .filter(term -> !term.path("matchExpressions").isEmpty()
                        || !term.path("matchFields").isEmpty())
                .filter(term -> term.path("matchFields")
                        .valueStream()
                        .allMatch(field -> Json.text(field.path("operator")).equals("NotIn")))
                .flatMap(term -> forNewNode(SelectorRequirement.of(term), namesOneNode).stream())
                .toList());
    }

    private static Optional<List<SelectorRequirement>> forNewNode(
            List<SelectorRequirement> term, Predicate<String> namesOneNode) {
        boolean pinned = term.stream()
                .anyMatch(each -> namesOneNode.test(each.key())
                        && !Set.of("NotIn", "Exists").contains(each.operator()));
        return pinned
                ? Optional.empty()
                : Optional.of(term.stream()
                        .filter(each -> !namesOneNode.test(each.key()))
                        .toList());
    }

    NewNodeAffinity and(NewNodeAffinity other) {
        return new NewNodeAffinity(terms.stream()
                .flatMap(mine -> other.terms.stream()
                        .map(theirs -> Stream.concat(mine.stream(), theirs.stream())
                                .distinct()
                                .toList()))
                .distinct()
                .limit(MAX_TERMS)
                .toList());
    }

    boolean matches(NodeFacts node) {
        return terms.stream().anyMatch(term -> SelectorRequirement.allHold(term, node.labels()));
    }

    /** Adds itself to a pod's {@code affinity}. Equal ones give the same text. */
    void writeTo(ObjectNode affinity) {
        // An empty term would match no node.
        if (terms.stream().anyMatch(List::isEmpty)) {
            return;
        }
        ArrayNode list =
                affinity.withArray("/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms");
        for (List<SelectorRequirement> term : terms) {
            ArrayNode expressions = list.addObject().putArray("matchExpressions");
            for (SelectorRequirement each : term) {
                ObjectNode expression =
                        expressions.addObject().put("key", each.key()).put("operator", each.operator());
                each.values().stream()
                        .sorted()
                        .forEach(value -> expression.withArrayProperty("values").add(value));
            }
        }
    }
}
