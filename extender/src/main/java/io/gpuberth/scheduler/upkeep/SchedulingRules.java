package io.gpuberth.scheduler.upkeep;

import io.gpuberth.input.Json;
import io.gpuberth.kube.SelectorRequirement;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a pod's manifest and volumes say about the nodes that it may go to.
 *
 * @param nodeRules the tolerations, node selector and node affinity, as a pod spec
 * @param volumeRules the node affinity of each bound volume, as a pod spec
 * @param newNode all of those selectors, for a node that is yet to be made
 */
record SchedulingRules(
        JsonNode nodeRules,
        List<JsonNode> volumeRules,
        NewNodeAffinity newNode,
        List<TopologyRule> topology,
        List<Integer> hostPorts) {
    static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

    /** Drivers of local volumes name the node by a label of their own, such as {@code topology.topolvm.io/node}. */
    private static final Pattern VOLUME_NODE_KEY =
            Pattern.compile(".*/(hostname|node|node-?name|node-?id)", Pattern.CASE_INSENSITIVE);

    /** @param volumes the PersistentVolumes of its bound claims */
    static SchedulingRules read(JsonNode pod, List<JsonNode> volumes) {
        JsonNode spec = pod.path("spec");
        JsonNode required = spec.at("/affinity/nodeAffinity").path(REQUIRED);
        ObjectNode nodeRules = asPodSpec(required);
        Stream.of("tolerations", "nodeSelector")
                .filter(spec::hasNonNull)
                .forEach(field -> nodeRules.set(field, spec.path(field)));

        NewNodeAffinity newNode = NewNodeAffinity.of(SelectorRequirement.equalities(spec.path("nodeSelector")))
                .and(NewNodeAffinity.read(required, NewNodeAffinity.HOSTNAME::equals));
        List<JsonNode> volumeRules = new ArrayList<>();
        for (JsonNode volume : volumes) {
            JsonNode selector = volume.at("/spec/nodeAffinity/required");
            volumeRules.add(asPodSpec(selector));
            newNode = newNode.and(NewNodeAffinity.read(selector, VOLUME_NODE_KEY.asMatchPredicate()));
        }
        return new SchedulingRules(nodeRules, volumeRules, newNode, TopologyRule.allOf(pod), hostPorts(spec));
    }

    /** Equal for pods that cannot share a node, and empty for those that can. */
    String apart() {
        return !hostPorts.isEmpty()
                ? hostPorts.toString()
                : topology.stream()
                        .filter(TopologyRule::keepsOnePerNode)
                        .map(TopologyRule::toString)
                        .findFirst()
                        .orElse("");
    }

    private static ObjectNode asPodSpec(JsonNode selector) {
        ObjectNode spec = Json.object();
        if (selector.isObject()) {
            spec.withObject("/affinity/nodeAffinity").set(REQUIRED, selector);
        }
        return spec;
    }

    private static List<Integer> hostPorts(JsonNode spec) {
        return spec.path("containers")
                .valueStream()
                .flatMap(container -> container.path("ports").valueStream())
                .map(port -> port.path("hostPort").asInt(0))
                .filter(port -> port > 0)
                .sorted()
                .toList();
    }
}
