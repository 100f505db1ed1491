package io.gpuberth.testkit;

import static io.gpuberth.testkit.Manifests.annotation;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What HAMi's plugins have in common during one Allocate call: the pod that the node lock names. */
record HamiAllocateCall(PluginApi api, String node, JsonNode pod) {
    /** With no lock, takes the first Pending pod that is in one of these bind phases. */
    static HamiAllocateCall begin(PluginApi api, JsonNode node, Set<String> phases) throws PluginModel.NoDevice {
        String name = Manifests.name(node);
        String lock = annotation(node, Keys.NODE_LOCK);
        String[] fields = lock.split(",", -1);
        Optional<JsonNode> pod = lock.isEmpty()
                ? api.pendingPods(name).stream()
                        .filter(each -> !annotation(each, Keys.BIND_TIME).isEmpty()
                                && phases.contains(annotation(each, Keys.BIND_PHASE))
                                && annotation(each, Keys.BOUND_NODE).equals(name))
                        .findFirst()
                : fields.length == 3 ? api.pod(fields[1], fields[2]) : Optional.empty();
        return new HamiAllocateCall(
                api,
                name,
                pod.orElseThrow(() -> new PluginModel.NoDevice("no pod to serve; the lock is '" + lock + "'")));
    }

    /** The entries of a register annotation in JSON, by id. */
    static Map<String, JsonNode> register(JsonNode node, String key) {
        return JsonMapper.shared()
                .readTree(annotation(node, key))
                .valueStream()
                .collect(Collectors.toMap(entry -> entry.path("id").asString(), entry -> entry));
    }

    void annotate(String key, String value) {
        api.annotatePod(Manifests.namespace(pod), Manifests.name(pod), Map.of(key, value));
    }

    /** Reads the pod again; true if it exists and none of its containers still waits for devices. */
    boolean isDone(String key) {
        return api.pod(Manifests.namespace(pod), Manifests.name(pod))
                .filter(now -> HamiDeviceLists.of(now, key).next().isEmpty())
                .isPresent();
    }

    /** Checks the owner once, then removes whichever lock is there. */
    void unlock() {
        String owner = "," + Manifests.namespace(pod) + "," + Manifests.name(pod);
        if (api.node(node)
                .filter(now -> annotation(now, Keys.NODE_LOCK).endsWith(owner))
                .isPresent()) {
            api.removeNodeAnnotation(node, Keys.NODE_LOCK);
        }
    }
}
