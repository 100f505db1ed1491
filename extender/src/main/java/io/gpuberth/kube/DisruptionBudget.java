package io.gpuberth.kube;

import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * A PodDisruptionBudget.
 *
 * @param hasSelector without one it covers no pod, and with an empty one every pod of its namespace. That is the rule
 *     of the Eviction API; the scheduler's own preemption overlooks an empty selector
 * @param disrupted pods whose eviction it has already counted
 */
public record DisruptionBudget(
        ObjectRef ref,
        boolean hasSelector,
        List<SelectorRequirement> selector,
        int disruptionsAllowed,
        Set<String> disrupted) {
    public static DisruptionBudget read(JsonNode budget) {
        JsonNode selector = budget.path("spec").path("selector");
        JsonNode status = budget.path("status");
        return new DisruptionBudget(
                ObjectRef.of("PodDisruptionBudget", budget),
                selector.isObject(),
                SelectorRequirement.of(selector),
                status.path("disruptionsAllowed").asInt(0),
                Set.copyOf(status.path("disruptedPods").propertyNames()));
    }

    public boolean covers(PodFacts pod) {
        return hasSelector
                && pod.namespace().equals(ref.namespace())
                && !disrupted.contains(pod.name())
                && SelectorRequirement.allHold(selector, pod.labels());
    }
}
