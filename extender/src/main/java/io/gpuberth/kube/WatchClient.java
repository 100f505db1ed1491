package io.gpuberth.kube;

import java.util.concurrent.CompletableFuture;

/** The part of a {@link Cluster} that fills a cache. It only reads. */
public interface WatchClient {
    /** Lists and then watches until closed. The returned action makes it list again. */
    Runnable watch(WatchSource source, Watcher watcher);

    /** The version of every object of the source, at one moment. */
    CompletableFuture<Cluster.Versions> versions(WatchSource source);
}
