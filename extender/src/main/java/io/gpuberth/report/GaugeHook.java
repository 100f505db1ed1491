package io.gpuberth.report;

import io.gpuberth.device.Hook;
import io.gpuberth.scheduler.cache.ClusterCache;

/** Adds a vendor's own gauges to each scrape of {@code /metrics}. */
public interface GaugeHook extends Hook {
    void addGauges(ClusterCache cache, Gauges gauges);
}
