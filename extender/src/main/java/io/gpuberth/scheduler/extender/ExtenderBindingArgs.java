package io.gpuberth.scheduler.extender;

import org.jspecify.annotations.Nullable;

/** Bind's request. */
record ExtenderBindingArgs(
        @Nullable String podNamespace,
        @Nullable String podName,
        @Nullable String podUID,
        @Nullable String node) {}
