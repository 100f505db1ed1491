package io.gpuberth.kube;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Quantity;
import io.gpuberth.input.Text;
import io.gpuberth.model.Lifetime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** What a pod requests of a node in all, as the scheduler counts it. CPU is in thousandths. */
final class PodRequests {
    private PodRequests() {}

    static Map<String, Long> of(JsonNode pod, Consumer<String> faults) {
        JsonNode spec = pod.path("spec");
        Map<String, Long> steady = new HashMap<>();
        Map<String, Long> peak = new HashMap<>();
        for (String list : List.of("initContainers", "containers")) {
            for (JsonNode container : spec.path(list)) {
                boolean ends = lifetime(list, container) == Lifetime.INIT;
                // A request defaults to its limit, which a manifest has not been through yet.
                Map<String, Long> requests = amounts(container.at("/resources/limits"), faults);
                requests.putAll(amounts(container.at("/resources/requests"), faults));
                if (!ends) {
                    applyResize(requests, statusOf(container, list, pod.path("status")), pod.path("status"), faults);
                }
                requests.forEach((resource, amount) -> {
                    long now = Math.min(Quantity.MAX, steady.getOrDefault(resource, 0L) + amount);
                    peak.merge(resource, now, Math::max);
                    if (!ends) {
                        steady.put(resource, now);
                    }
                });
            }
        }
        Map<String, Long> ofPod = amounts(spec.path("resources").path("requests"), faults);
        Set<String> stated = Set.copyOf(ofPod.keySet());
        applyResize(ofPod, pod.path("status"), pod.path("status"), faults);
        stated.forEach(resource -> peak.put(resource, ofPod.getOrDefault(resource, 0L)));
        amounts(spec.path("overhead"), faults).forEach((resource, amount) -> peak.merge(resource, amount, Long::sum));
        return Map.copyOf(peak);
    }

    static Lifetime lifetime(String list, JsonNode container) {
        if (list.equals("containers")) {
            return Lifetime.APP;
        }
        return Json.text(container.path("restartPolicy")).equals("Always") ? Lifetime.SIDECAR : Lifetime.INIT;
    }

    /** An amount that cannot be read counts as the largest. */
    static Map<String, Long> amounts(JsonNode quantities, Consumer<String> faults) {
        Map<String, Long> amounts = new HashMap<>();
        for (Map.Entry<String, JsonNode> entry : quantities.properties()) {
            String text = Json.text(entry.getValue());
            try {
                amounts.put(
                        entry.getKey(), entry.getKey().equals("cpu") ? Quantity.millis(text) : Quantity.units(text));
            } catch (BadInput e) {
                faults.accept(e.in(Text.line(entry.getKey(), 100)).getMessage());
                amounts.put(entry.getKey(), Quantity.MAX);
            }
        }
        return amounts;
    }

    /**
     * During a resize in place, the larger of what is asked for and what is held counts. One that the node can never
     * grant does not. Devices cannot be resized, so they always count as the spec has them.
     */
    private static void applyResize(
            Map<String, Long> requests, JsonNode reported, JsonNode podStatus, Consumer<String> faults) {
        if (!reported.path("resources").isObject()) {
            return;
        }
        if (isInfeasible(podStatus)) {
            requests.keySet().removeAll(Set.of("cpu", "memory"));
        }
        for (JsonNode held :
                List.of(reported.path("resources").path("requests"), reported.path("allocatedResources"))) {
            amounts(held, faults).forEach((resource, amount) -> requests.merge(resource, amount, Math::max));
        }
    }

    /** Up to Kubernetes 1.32 a field says so, and later a condition. */
    private static boolean isInfeasible(JsonNode status) {
        return Json.text(status.path("resize")).equals("Infeasible")
                || status.path("conditions")
                        .valueStream()
                        .anyMatch(condition -> Json.text(condition.path("type")).equals("PodResizePending")
                                && Json.text(condition.path("reason")).equals("Infeasible"));
    }

    private static JsonNode statusOf(JsonNode container, String list, JsonNode status) {
        for (JsonNode each : status.path(list.equals("containers") ? "containerStatuses" : "initContainerStatuses")) {
            if (each.path("name").equals(container.path("name"))) {
                return each;
            }
        }
        return Json.MAPPER.missingNode();
    }
}
