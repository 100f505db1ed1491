package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.List;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;

/**
 * What bears on a pod only until a kubelet has taken it up, and is kept only that long.
 *
 * @param namedClaims the PersistentVolumeClaims that must exist already, unlike an ephemeral volume's
 * @param unseenSince when it was created, in Unix seconds, while no scheduler has marked it; else 0
 * @param schedulerFailed the scheduler's last try failed for another reason than finding no node
 */
public record WaitingFacts(
        PlacementRules rules,
        List<String> gates,
        List<String> namedClaims,
        List<String> resourceClaims,
        long unseenSince,
        boolean schedulerFailed) {
    static final WaitingFacts NONE =
            new WaitingFacts(PlacementRules.read(Json.object()), List.of(), List.of(), List.of(), 0, false);

    public static WaitingFacts read(JsonNode pod, UnaryOperator<PlacementRules> share) {
        JsonNode spec = pod.path("spec");
        JsonNode conditions = pod.at("/status/conditions");
        return new WaitingFacts(
                share.apply(PlacementRules.read(spec)),
                texts(spec.path("schedulingGates"), "/name"),
                texts(spec.path("volumes"), "/persistentVolumeClaim/claimName"),
                texts(spec.path("resourceClaims"), "/name"),
                conditions.isEmpty() && Json.text(spec.path("nodeName")).isEmpty()
                        ? FactsReader.seconds(pod.at("/metadata/creationTimestamp"))
                        : 0,
                texts(conditions, "/reason").contains("SchedulerError"));
    }

    private static List<String> texts(JsonNode list, String pointer) {
        return list.valueStream()
                .map(each -> Json.text(each.at(pointer)))
                .filter(text -> !text.isEmpty())
                .toList();
    }
}
