package io.gpuberth.server;

import io.gpuberth.admission.Webhook;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.server.http.AdmissionRoutes;
import io.gpuberth.server.http.Tls;
import io.gpuberth.server.http.WebServer;
import io.gpuberth.server.metrics.Metrics;
import io.gpuberth.settings.Address;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.nio.file.Path;
import java.util.Optional;

/** Starts the admission webhook that the settings ask for. */
final class WebhookListener {
    private WebhookListener() {}

    static Optional<WebServer> start(Settings settings, Vendors vendors, Metrics metrics) {
        Optional<Address> listen = settings.find(Catalog.WEBHOOK_LISTEN);
        Optional<Path> certificate = settings.find(Catalog.WEBHOOK_TLS_CERT);
        Optional<Path> key = settings.find(Catalog.WEBHOOK_TLS_KEY);
        if (listen.isEmpty() && certificate.isEmpty() && key.isEmpty()) {
            return Optional.empty();
        }
        if (listen.isEmpty() || certificate.isEmpty() || key.isEmpty()) {
            throw new BadInput(
                    "webhook-listen, webhook-tls-cert and webhook-tls-key go together: give all three, or none");
        }
        AdmissionRoutes routes =
                new AdmissionRoutes(new Webhook(vendors, settings.get(Catalog.WEBHOOK_SCHEDULERS), metrics.registry()));
        return Optional.of(WebServer.start(listen.get(), new Tls(certificate.get(), key.get(), null), routes::addTo));
    }
}
