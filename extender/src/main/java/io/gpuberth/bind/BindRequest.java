package io.gpuberth.bind;

import io.gpuberth.cluster.Ref;

/** The scheduler's choice of node for a pod. */
public record BindRequest(Ref pod, String uid, String node) {}
