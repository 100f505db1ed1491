package io.gpuberth.device;

import io.gpuberth.model.Pool;

/** For cards that another device plugin can hand out too, under another resource name. */
public interface OverlapHook extends Hook {
    enum Overlap {
        /** The resource is not these cards. */
        NONE,
        /** The pool closes once a pod holds the resource. */
        CLOSE_WHEN_USED,
        /** The pool closes as soon as the node offers the resource. */
        CLOSE_WHEN_OFFERED
    }

    Overlap overlap(Pool pool, String resource);
}
