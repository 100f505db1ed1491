package io.gpuberth.testkit;

import io.gpuberth.kube.ObjectRef;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import tools.jackson.databind.JsonNode;

/**
 * Lists pods from the API server's watch cache, no older than its own last write. With etcd 3.4 a consistent list reads
 * every pod, which on a large cluster would take longer than all that a benchmark is meant to measure.
 */
final class CachedPluginApi extends LivePluginApi {
    private final AtomicLong written = new AtomicLong();

    CachedPluginApi(RestApi api) {
        super(api);
    }

    @Override
    public List<JsonNode> pendingPods(String node) {
        return api.list(pendingPodsPath(node) + "&resourceVersionMatch=NotOlderThan&resourceVersion=" + written.get());
    }

    @Override
    void wrotePod(JsonNode pod) {
        written.accumulateAndGet(ObjectRef.version(pod), Math::max);
    }
}
