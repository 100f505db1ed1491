package io.gpuberth.model;

/**
 * Whether a container is an init container, a sidecar or an app container. That says which containers run at the same
 * time, and so which can reuse each other's devices.
 */
public enum Lifetime {
    /** Alone, beside the sidecars that were started before it. */
    INIT,
    SIDECAR,
    APP
}
