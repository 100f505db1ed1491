package io.gpuberth.http;

import io.gpuberth.admission.Webhook;
import io.gpuberth.input.BadInput;
import io.gpuberth.verb.Reply;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Optional;

/** The webhook. It has a port of its own, because the API server shows no client certificate. */
public final class AdmissionRoutes {
    private final Webhook webhook;
    private final Bodies bodies = new Bodies();

    public AdmissionRoutes(Webhook webhook) {
        this.webhook = webhook;
    }

    public void addTo(RoutesConfig routes) {
        routes.post("/admit", this::admit);
    }

    private void admit(Context context) throws IOException, InterruptedException {
        try {
            Optional<Reply> refusal = bodies.read(
                    context.req().getContentLengthLong(),
                    context.req().getInputStream(),
                    body -> context.json(webhook.answer(body).toString()));
            refusal.ifPresent(reply -> context.status(reply.status()).result(reply.error()));
        } catch (BadInput e) {
            context.status(400).result(String.valueOf(e.getMessage()));
        }
    }
}
