package io.gpuberth.cluster;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** All that serving needs of a cluster. A future fails with {@link ApiException}. */
public interface Cluster extends AutoCloseable {
    /** Lists and then watches until closed. The returned action makes it list again. */
    Runnable watch(Source source, Watcher watcher);

    /** The version of every object of the source, at one moment. */
    CompletableFuture<Versions> versions(Source source);

    CompletableFuture<JsonNode> get(Ref object);

    /** Completes with the patched object. */
    CompletableFuture<JsonNode> patch(Patch patch);

    /** Sets the pod's node and adds the patch's annotations, in one write under the patch's guards. */
    CompletableFuture<?> bind(Patch pod, String node);

    /** Records a Warning Event. The same warning from several replicas makes one Event. */
    CompletableFuture<?> warn(Warning warning);

    @Override
    void close();

    /** By {@link Ref#key()}, as of the cluster's version {@code at}. */
    record Versions(long at, Map<String, Long> byKey) {}

    record Warning(Ref object, String uid, String reason, String message) {}
}
