package io.gpuberth.testkit;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

record LivePluginApi(RestApi api) implements PluginApi {
    @Override
    public Optional<JsonNode> node(String name) {
        return api.find("/api/v1/nodes/" + name);
    }

    @Override
    public Optional<JsonNode> pod(String namespace, String name) {
        return api.find(Manifests.podPath(namespace, name));
    }

    @Override
    public List<JsonNode> pendingPods(String node) {
        return api.list("/api/v1/pods?fieldSelector=status.phase=Pending,spec.nodeName=" + node);
    }

    @Override
    public void annotatePod(String namespace, String name, Map<String, String> annotations) {
        annotate(Manifests.podPath(namespace, name), annotations);
    }

    @Override
    public void removeNodeAnnotation(String node, String key) {
        annotate("/api/v1/nodes/" + node, Collections.singletonMap(key, null));
    }

    private void annotate(String path, Map<String, String> annotations) {
        try {
            api.annotate(path, annotations);
        } catch (KubernetesClientException e) {
            if (e.getCode() != 404) {
                throw e;
            }
        }
    }
}
