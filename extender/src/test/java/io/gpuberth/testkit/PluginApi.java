package io.gpuberth.testkit;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** All that a device plugin asks of the API server. */
public interface PluginApi {
    Optional<JsonNode> node(String name);

    Optional<JsonNode> pod(String namespace, String name);

    /** The pods in phase Pending that are bound to this node, ordered by namespace and name. */
    List<JsonNode> pendingPods(String node);

    /** An unguarded merge patch. Does nothing if the pod is gone. */
    void annotatePod(String namespace, String name, Map<String, String> annotations);

    /** Does nothing if the node is gone. */
    void removeNodeAnnotation(String node, String key);
}
