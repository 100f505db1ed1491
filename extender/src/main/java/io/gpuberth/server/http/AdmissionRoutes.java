package io.gpuberth.server.http;

import io.gpuberth.admission.Webhook;
import io.gpuberth.input.BadInput;
import io.javalin.config.RoutesConfig;

/** The admission webhook over HTTP. */
public final class AdmissionRoutes {
    private final Webhook webhook;

    public AdmissionRoutes(Webhook webhook) {
        this.webhook = webhook;
    }

    public void addTo(RoutesConfig routes) {
        routes.post(
                "/admit",
                context ->
                        context.json(RequestBody.parse(context, webhook::answer).toString()));
        routes.exception(BadInput.class, (fault, context) -> context.status(400).result(fault.getMessage()));
    }
}
