package io.gpuberth.scheduler.evaluate;

import io.gpuberth.kube.DisruptionBudget;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.SelectorRequirement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The disruption budgets of one moment, each filed under a label that its pods must have. */
final class DisruptionBudgetIndex {
    /** A null value stands for any value, and a null key for any pod of the namespace. */
    private record RequiredLabel(
            String namespace,
            @Nullable String key,
            @Nullable String value) {}

    private final Map<RequiredLabel, List<DisruptionBudget>> byLabel = new HashMap<>();
    private final Map<String, Integer> allowed = new HashMap<>();

    DisruptionBudgetIndex(Collection<DisruptionBudget> live) {
        List<DisruptionBudget> budgets = List.copyOf(live);
        Map<RequiredLabel, Integer> uses = new HashMap<>();
        for (DisruptionBudget budget : budgets) {
            allowed.put(budget.ref().key(), budget.disruptionsAllowed());
            for (SelectorRequirement requirement : budget.selector()) {
                labels(budget, requirement).forEach(label -> uses.merge(label, 1, Integer::sum));
            }
        }
        // Many budgets share a requirement, such as the name of a chart, so each goes under its rarest.
        Comparator<List<RequiredLabel>> rarest = Comparator.comparingInt(labels ->
                labels.stream().mapToInt(label -> uses.getOrDefault(label, 0)).sum());
        for (DisruptionBudget budget : budgets) {
            budget.selector().stream()
                    .map(requirement -> labels(budget, requirement))
                    .filter(labels -> !labels.isEmpty())
                    .min(rarest)
                    .orElse(List.of(new RequiredLabel(budget.ref().namespace(), null, null)))
                    .forEach(label -> byLabel.computeIfAbsent(label, unused -> new ArrayList<>())
                            .add(budget));
        }
    }

    Map<String, Integer> disruptionsAllowed() {
        return allowed;
    }

    /** The keys of the budgets that cover the pod. */
    Set<String> covering(PodFacts pod) {
        if (byLabel.isEmpty()) {
            return Set.of();
        }
        Set<String> keys = new HashSet<>();
        collect(new RequiredLabel(pod.namespace(), null, null), pod, keys);
        pod.labels().forEach((key, value) -> {
            collect(new RequiredLabel(pod.namespace(), key, value), pod, keys);
            collect(new RequiredLabel(pod.namespace(), key, null), pod, keys);
        });
        return keys;
    }

    private void collect(RequiredLabel label, PodFacts pod, Set<String> keys) {
        for (DisruptionBudget budget : byLabel.getOrDefault(label, List.of())) {
            if (budget.covers(pod)) {
                keys.add(budget.ref().key());
            }
        }
    }

    /** A pod that meets the requirement has one of these. Empty if it need not have any. */
    private static List<RequiredLabel> labels(DisruptionBudget budget, SelectorRequirement requirement) {
        String namespace = budget.ref().namespace();
        return switch (requirement.operator()) {
            case "In" ->
                requirement.values().stream()
                        .map(value -> new RequiredLabel(namespace, requirement.key(), value))
                        .toList();
            case "Exists" -> List.of(new RequiredLabel(namespace, requirement.key(), null));
            default -> List.of();
        };
    }
}
