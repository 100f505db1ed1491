package io.gpuberth.inventory;

import io.gpuberth.cluster.PodFacts;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Requirement;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * A PodDisruptionBudget.
 *
 * @param disrupted pods whose eviction it has already counted
 */
public record Budget(
        Ref ref, boolean selects, List<Requirement> selector, int disruptionsAllowed, Set<String> disrupted) {
    static Budget read(JsonNode budget) {
        JsonNode selector = budget.path("spec").path("selector");
        JsonNode status = budget.path("status");
        return new Budget(
                Ref.of("PodDisruptionBudget", budget),
                selector.isObject(),
                Requirement.of(selector),
                status.path("disruptionsAllowed").asInt(0),
                Set.copyOf(status.path("disruptedPods").propertyNames()));
    }

    public boolean covers(PodFacts pod) {
        return selects
                && pod.namespace().equals(ref.namespace())
                && !disrupted.contains(pod.name())
                && Requirement.allHold(selector, pod.labels());
    }
}
