package io.gpuberth.report;

import io.gpuberth.device.Hook;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.javalin.config.RoutesConfig;

/** Adds a vendor's own read-only routes beside the verbs. */
public interface RouteHook extends Hook {
    void addRoutes(ClusterCache cache, RoutesConfig routes);
}
