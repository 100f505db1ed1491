package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.Hook;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.micrometer.core.instrument.MeterRegistry;

/** Starts a vendor's own background work in each replica that serves a live cluster. Closing the result stops it. */
public interface ControllerHook extends Hook {
    AutoCloseable start(ClusterCache cache, MeterRegistry meters);
}
