package io.gpuberth.testkit;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Waits before each call, as client-go's rate limit makes a real plugin do in a burst. */
record PacedPluginApi(PluginApi api, Runnable pause) implements PluginApi {
    @Override
    public Optional<JsonNode> node(String name) {
        return afterPause().node(name);
    }

    @Override
    public Optional<JsonNode> pod(String namespace, String name) {
        return afterPause().pod(namespace, name);
    }

    @Override
    public List<JsonNode> pendingPods(String node) {
        return afterPause().pendingPods(node);
    }

    @Override
    public void annotatePod(String namespace, String name, Map<String, String> annotations) {
        afterPause().annotatePod(namespace, name, annotations);
    }

    @Override
    public void removeNodeAnnotation(String node, String key) {
        afterPause().removeNodeAnnotation(node, key);
    }

    private PluginApi afterPause() {
        pause.run();
        return api;
    }
}
