package io.gpuberth.testkit;

import io.fabric8.kubernetes.api.model.Quantity;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads the fields of pods and nodes in JSON. A missing text reads as empty, a missing quantity as 0. */
public final class Manifests {
    private Manifests() {}

    public static String name(JsonNode object) {
        return object.at("/metadata/name").asString("");
    }

    public static String namespace(JsonNode object) {
        return object.at("/metadata/namespace").asString("");
    }

    public static String uid(JsonNode object) {
        return object.at("/metadata/uid").asString("");
    }

    public static String annotation(JsonNode object, String key) {
        return object.at("/metadata/annotations").path(key).asString("");
    }

    public static List<String> finalizers(JsonNode object) {
        return object.at("/metadata/finalizers")
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    public static String nodeName(JsonNode pod) {
        return pod.at("/spec/nodeName").asString("");
    }

    public static String phase(JsonNode pod) {
        return pod.at("/status/phase").asString("");
    }

    public static String podPath(JsonNode pod) {
        return podPath(namespace(pod), name(pod));
    }

    public static String podPath(String namespace, String name) {
        return "/api/v1/namespaces/" + namespace + "/pods/" + name;
    }

    /** Init containers first, as the kubelet takes them. */
    public static List<JsonNode> containers(JsonNode pod) {
        return Stream.concat(
                        pod.at("/spec/initContainers").valueStream(),
                        pod.at("/spec/containers").valueStream())
                .toList();
    }

    public static long limit(JsonNode container, String resource) {
        return quantity(container.at("/resources/limits").path(resource));
    }

    public static long capacity(JsonNode node, String resource) {
        return quantity(node.at("/status/capacity").path(resource));
    }

    private static long quantity(JsonNode value) {
        return new Quantity(value.asString("0")).getNumericalAmount().longValue();
    }
}
