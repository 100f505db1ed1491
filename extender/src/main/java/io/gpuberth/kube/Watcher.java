package io.gpuberth.kube;

import tools.jackson.databind.JsonNode;

/** Receives one source's objects, in order, from one thread at a time. */
public interface Watcher {
    /** A whole list follows, in no order of versions, and ends with {@link #listed}. */
    void listing();

    void listed(long version);

    void put(JsonNode object);

    void delete(JsonNode object);

    /** The watch is alive, and has delivered everything up to this version. */
    void progress(long version);
}
