package io.gpuberth.device;

import io.gpuberth.model.Pool;

/** For a vendor that closes nodes while binds run: bind reads the Node afresh before it gives a pod such devices. */
public interface RecheckHook extends Hook {
    boolean mayCloseDuringBind(Pool pool);
}
