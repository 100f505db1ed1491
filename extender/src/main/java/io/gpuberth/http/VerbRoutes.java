package io.gpuberth.http;

import io.gpuberth.inventory.Telemetry;
import io.gpuberth.verb.Reply;
import io.gpuberth.verb.Verbs;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The verbs, at the root and under the gpushare extender's prefix. */
public final class VerbRoutes {
    private static final Logger LOG = LoggerFactory.getLogger(VerbRoutes.class);

    private final Verbs verbs;
    private final Telemetry telemetry;
    private final Bodies bodies = new Bodies();

    public VerbRoutes(Verbs verbs, Telemetry telemetry) {
        this.verbs = verbs;
        this.telemetry = telemetry;
    }

    public void addTo(RoutesConfig routes) {
        for (String prefix : List.of("", GpuShareRoutes.PREFIX)) {
            routes.post(prefix + "/filter", context -> answer(context, "filter", verbs::filter));
            routes.post(prefix + "/prioritize", context -> answer(context, "prioritize", verbs::prioritize));
            routes.post(prefix + "/preempt", context -> answer(context, "preempt", verbs::preempt));
            routes.post(prefix + "/bind", this::bind);
        }
    }

    private void answer(Context context, String verb, Function<byte[], Reply> action)
            throws IOException, InterruptedException {
        long began = System.nanoTime();
        withBody(context, verb, began, body -> send(context, verb, began, action.apply(body)));
    }

    /** A bind that waits holds no thread. Its reply is written off the loop, which must never block. */
    private void bind(Context context) throws IOException, InterruptedException {
        long began = System.nanoTime();
        withBody(context, "bind", began, body -> {
            CompletableFuture<Reply> pending = verbs.bind(body);
            context.future(() -> pending.thenAcceptAsync(
                    reply -> {
                        try {
                            send(context, "bind", began, reply);
                        } catch (IOException schedulerGone) {
                            LOG.debug("The answer to a bind was not delivered: {}", schedulerGone.toString());
                        }
                    },
                    task -> context.req().getAsyncContext().start(task)));
        });
    }

    private void withBody(Context context, String verb, long began, Bodies.Use use)
            throws IOException, InterruptedException {
        // A web page can post to a forwarded loopback port. No scheduler sends this header.
        Optional<Reply> refusal = context.header("Origin") != null
                ? Optional.of(Reply.error(403, "the verbs do not answer browsers"))
                : bodies.read(context, use);
        if (refusal.isPresent()) {
            send(context, verb, began, refusal.get());
            Bodies.discard(context);
        }
    }

    private void send(Context context, String verb, long began, Reply reply) throws IOException {
        // Bind logs its own outcomes.
        if (!reply.error().isEmpty() && (reply.status() != 200 || !verb.equals("bind"))) {
            LOG.atWarn()
                    .addKeyValue("verb", verb)
                    .addKeyValue("error", reply.error())
                    .log("Request failed");
        }
        telemetry.answered(verb, System.nanoTime() - began, !reply.error().isEmpty());
        context.status(reply.status()).contentType("application/json");
        context.res().setContentLength(reply.length());
        reply.writeTo(context.res().getOutputStream());
    }
}
