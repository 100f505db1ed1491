package io.gpuberth.scheduler.bind;

import io.gpuberth.kube.ObjectRef;

/** The scheduler's choice of node for a pod. */
public record BindRequest(ObjectRef pod, String uid, String node) {}
