package io.gpuberth.device;

import io.gpuberth.model.Device;
import io.gpuberth.model.Pool;

/** For a plugin whose ids are positions, which shift when a device is lost. */
public interface RenumberingHook extends Hook {
    /** The device that may now be the one that had this id, which the pool lacks. */
    Device renumbered(String id, Pool pool);
}
