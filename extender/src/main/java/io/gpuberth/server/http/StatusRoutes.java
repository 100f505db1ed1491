package io.gpuberth.server.http;

import io.gpuberth.server.metrics.Metrics;
import io.javalin.config.RoutesConfig;
import java.util.Optional;
import java.util.function.Supplier;

/** Probes and metrics. */
public final class StatusRoutes {
    private final Supplier<Optional<String>> unready;
    private final Metrics metrics;

    public StatusRoutes(Supplier<Optional<String>> unready, Metrics metrics) {
        this.unready = unready;
        this.metrics = metrics;
    }

    public void addTo(RoutesConfig routes) {
        routes.get("/healthz", context -> context.result("ok"));
        routes.get(
                "/readyz",
                context -> unready.get()
                        .ifPresentOrElse(why -> context.status(503).result(why), () -> context.result("ok")));
        routes.get(
                "/metrics",
                context ->
                        metrics.scrape(context.contentType(Metrics.CONTENT_TYPE).outputStream()));
    }
}
