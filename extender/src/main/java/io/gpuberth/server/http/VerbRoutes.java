package io.gpuberth.server.http;

import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.extender.VerbResponse;
import io.gpuberth.scheduler.extender.Verbs;
import io.javalin.config.RoutesConfig;
import io.javalin.http.ContentType;
import io.javalin.http.Context;
import io.javalin.http.Header;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.server.Request;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Filter, prioritize, preempt and bind over HTTP. */
public final class VerbRoutes {
    private static final Logger LOG = LoggerFactory.getLogger(VerbRoutes.class);

    private final Verbs verbs;
    private final Telemetry telemetry;

    public VerbRoutes(Verbs verbs, Telemetry telemetry) {
        this.verbs = verbs;
        this.telemetry = telemetry;
    }

    public void addTo(RoutesConfig routes, String prefix) {
        routes.post(prefix + "/filter", context -> answer(context, "filter", verbs::filter));
        routes.post(prefix + "/prioritize", context -> answer(context, "prioritize", verbs::prioritize));
        routes.post(
                prefix + "/" + Verbs.PRIORITIZE_CPU_PODS,
                context -> answer(context, Verbs.PRIORITIZE_CPU_PODS, verbs::prioritizeCpuPods));
        routes.post(prefix + "/preempt", context -> answer(context, "preempt", verbs::preempt));
        routes.post(prefix + "/bind", this::bind);
    }

    private void answer(Context context, String verb, Function<byte[], VerbResponse> action)
            throws IOException, InterruptedException {
        send(context, verb, call(context, action, refusal -> refusal));
    }

    /** A bind that waits holds no thread. Its reply is written on one of Jetty's, since the loop must not block. */
    private void bind(Context context) throws IOException, InterruptedException {
        CompletableFuture<VerbResponse> reply = call(context, verbs::bind, CompletableFuture::completedFuture);
        Request request = ServletContextRequest.getServletContextRequest(context.req());
        // It has a deadline of its own.
        request.addIdleTimeoutListener(timeout -> false);
        context.future(() -> reply.thenAcceptAsync(
                response -> send(context, "bind", response),
                request.getComponents().getExecutor()));
    }

    private static <T> T call(Context context, Function<byte[], T> action, Function<VerbResponse, T> refusal)
            throws IOException, InterruptedException {
        if (context.header(Header.ORIGIN) != null) {
            // A web page can post to a forwarded loopback port. No scheduler sends this header.
            return refusal.apply(VerbResponse.error(403, "the verbs do not answer browsers"));
        }
        try {
            return RequestBody.parse(context, action);
        } catch (HttpResponseException e) {
            return refusal.apply(VerbResponse.error(e.getStatus(), String.valueOf(e.getMessage())));
        } catch (RuntimeException fault) {
            LOG.error("Internal fault in {}", context.path(), fault);
            return refusal.apply(VerbResponse.error(500, WebServer.INTERNAL_FAULT));
        }
    }

    private void send(Context context, String verb, VerbResponse response) {
        boolean failed = !response.error().isEmpty();
        // Bind logs its own outcomes.
        if (failed && (response.status() != 200 || !verb.equals("bind"))) {
            LOG.atWarn()
                    .addKeyValue("verb", verb)
                    .addKeyValue("error", response.error())
                    .log("Request failed");
        }
        long began =
                ServletContextRequest.getServletContextRequest(context.req()).getHeadersNanoTime();
        telemetry.answered(verb, System.nanoTime() - began, failed);
        try {
            response.writeTo(context.status(response.status())
                    .contentType(ContentType.JSON)
                    .res()
                    .getOutputStream());
        } catch (IOException callerGone) {
            LOG.debug("The caller of {} took no reply", verb, callerGone);
        }
    }
}
