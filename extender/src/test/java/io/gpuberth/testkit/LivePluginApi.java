package io.gpuberth.testkit;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

class LivePluginApi implements PluginApi {
    final RestApi api;

    LivePluginApi(RestApi api) {
        this.api = api;
    }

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
        return api.list(pendingPodsPath(node));
    }

    static String pendingPodsPath(String node) {
        return "/api/v1/pods?fieldSelector=status.phase=Pending,spec.nodeName=" + node;
    }

    @Override
    public void annotatePod(String namespace, String name, Map<String, String> annotations) {
        annotate(Manifests.podPath(namespace, name), annotations).ifPresent(this::wrotePod);
    }

    void wrotePod(JsonNode pod) {}

    @Override
    public void removeNodeAnnotation(String node, String key) {
        annotate("/api/v1/nodes/" + node, Collections.singletonMap(key, null));
    }

    private Optional<JsonNode> annotate(String path, Map<String, String> annotations) {
        try {
            return Optional.of(api.annotate(path, annotations));
        } catch (KubernetesClientException e) {
            if (e.getCode() != 404) {
                throw e;
            }
            return Optional.empty();
        }
    }
}
