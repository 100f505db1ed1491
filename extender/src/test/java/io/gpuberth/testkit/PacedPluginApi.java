package io.gpuberth.testkit;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Waits before each call, as client-go's rate limit makes a real plugin do in a burst. */
record PacedPluginApi(PluginApi api, Runnable pause) implements PluginApi {
    @Override
    public Optional<JsonNode> node(String name) {
        return inTurn().node(name);
    }

    @Override
    public Optional<JsonNode> pod(String namespace, String name) {
        return inTurn().pod(namespace, name);
    }

    @Override
    public List<JsonNode> pendingPods(String node) {
        return inTurn().pendingPods(node);
    }

    @Override
    public void annotatePod(String namespace, String name, Map<String, String> annotations) {
        inTurn().annotatePod(namespace, name, annotations);
    }

    @Override
    public void removeNodeAnnotation(String node, String key) {
        inTurn().removeNodeAnnotation(node, key);
    }

    private PluginApi inTurn() {
        pause.run();
        return api;
    }
}
