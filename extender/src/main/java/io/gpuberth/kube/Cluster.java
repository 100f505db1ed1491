package io.gpuberth.kube;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** All that serving needs of a cluster. A future fails with {@link ApiException}. */
public interface Cluster extends WatchClient, AutoCloseable {
    CompletableFuture<JsonNode> get(ObjectRef object);

    /** Completes with the patched object. */
    CompletableFuture<JsonNode> patch(MetadataPatch patch);

    /** A JSON merge patch of the status, which may also change the metadata. Completes with the patched object. */
    CompletableFuture<JsonNode> patchStatus(ObjectRef object, JsonNode mergePatch);

    /** Completes with the object as stored. Fails with a conflict if it exists. */
    CompletableFuture<JsonNode> create(ObjectRef object, JsonNode manifest);

    /** Fails with a conflict if the object has another UID. */
    CompletableFuture<?> delete(ObjectRef object, String uid);

    /** Completes with false if a disruption budget refuses. A pod that is gone, or has another UID, counts as evicted. */
    CompletableFuture<Boolean> evict(ObjectRef pod, String uid, boolean dryRun);

    /** Sets the pod's node and adds the patch's annotations, in one write under the patch's guards. */
    CompletableFuture<?> bind(MetadataPatch pod, String node);

    /** Fails with a conflict if an equal Event exists. */
    CompletableFuture<?> record(Event event);

    @Override
    void close();

    /** By {@link ObjectRef#key()}, as of the cluster's version {@code at}. */
    record Versions(long at, Map<String, Long> byKey) {}
}
