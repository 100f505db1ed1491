package io.gpuberth.model;

/** When a container runs, which decides whose devices it can reuse. */
public enum Lifetime {
    /** Alone, beside the sidecars that were started before it. */
    INIT,
    SIDECAR,
    APP
}
