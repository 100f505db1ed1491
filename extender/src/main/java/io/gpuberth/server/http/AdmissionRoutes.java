package io.gpuberth.server.http;

import static java.util.Objects.requireNonNull;

import io.gpuberth.admission.Webhook;
import io.gpuberth.input.BadInput;
import io.gpuberth.scheduler.extender.VerbResponse;
import io.gpuberth.settings.Address;
import io.javalin.http.Context;
import java.util.Optional;
import org.eclipse.jetty.server.Handler;
import org.jspecify.annotations.Nullable;

/** The webhook. It has a port of its own, because the API server shows no client certificate. */
public final class AdmissionRoutes {
    private final Webhook webhook;

    public AdmissionRoutes(Webhook webhook) {
        this.webhook = webhook;
    }

    public WebServer listen(Address address, @Nullable Tls tls) {
        return WebServer.start(address, tls, new Handler.Wrapper(), routes -> routes.post("/admit", this::admit));
    }

    private void admit(Context context) throws InterruptedException {
        try {
            Body body = requireNonNull(context.attribute(Body.ATTRIBUTE));
            Optional<VerbResponse> refusal =
                    body.parse(bytes -> context.json(webhook.answer(bytes).toString()));
            refusal.ifPresent(reply -> context.status(reply.status()).result(reply.error()));
        } catch (BadInput e) {
            context.status(400).result(String.valueOf(e.getMessage()));
        }
    }
}
