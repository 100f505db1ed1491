package io.gpuberth.server.http;

import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.extender.VerbResponse;
import io.gpuberth.scheduler.extender.Verbs;
import io.gpuberth.server.Wiring;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.MimeTypes;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The verbs, at the root and under the gpushare extender's prefix. It stands in front of the other routes, because
 * their servlet layers would cost more than a verb does.
 */
public final class VerbHandler extends Handler.Wrapper {
    private static final Logger LOG = LoggerFactory.getLogger(VerbHandler.class);
    /** A reply up to this size is copied and sent in one write. */
    private static final int SMALL_REPLY_BYTES = 1 << 20;

    private final Verbs verbs;
    private final Telemetry telemetry;
    private final Map<String, String> verbsByPath = new HashMap<>();

    public VerbHandler(Verbs verbs, Telemetry telemetry) {
        this.verbs = verbs;
        this.telemetry = telemetry;
        for (String prefix : Wiring.VERB_PREFIXES) {
            for (String verb : List.of("filter", "prioritize", "preempt", "bind")) {
                verbsByPath.put(prefix + "/" + verb, verb);
                verbsByPath.put(prefix + "/" + verb + "/", verb);
            }
        }
    }

    @Override
    public boolean handle(Request request, Response response, Callback done) throws Exception {
        String verb = verbsByPath.get(request.getHttpURI().getPath());
        if (verb == null) {
            return super.handle(request, response, done);
        }
        Call call = new Call(verb, request, response, done, request.getHeadersNanoTime());
        try {
            answer(call);
        } catch (IOException callerGone) {
            done.failed(callerGone);
        } catch (RuntimeException fault) {
            LOG.error("Internal fault in {}", verb, fault);
            sendLater(call, VerbResponse.error(500, WebServer.INTERNAL_FAULT));
        }
        return true;
    }

    private record Call(String verb, Request request, Response response, Callback done, long began) {}

    private void answer(Call call) throws IOException, InterruptedException {
        Request request = call.request();
        if (!request.getMethod().equals("POST")) {
            call.response().getHeaders().put(HttpHeader.ALLOW, "POST");
            sendLater(call, VerbResponse.error(405, call.verb() + " takes a POST"));
            return;
        }
        if (request.getHeaders().contains(HttpHeader.ORIGIN)) {
            // A web page can post to a forwarded loopback port. No scheduler sends this header.
            sendLater(call, VerbResponse.error(403, "the verbs do not answer browsers"));
            return;
        }
        // Sent only after the parse, so that a caller who is slow to take it holds no room for trees.
        AtomicReference<@Nullable VerbResponse> answer = new AtomicReference<>();
        Body body = (Body) request.getAttribute(Body.ATTRIBUTE);
        Optional<VerbResponse> refusal = body.parse(bytes -> {
            switch (call.verb()) {
                case "filter" -> answer.set(verbs.filter(bytes));
                case "prioritize" -> answer.set(verbs.prioritize(bytes));
                case "preempt" -> answer.set(verbs.preempt(bytes));
                default -> bind(call, bytes);
            }
        });
        VerbResponse reply = refusal.orElseGet(answer::get);
        if (reply != null) {
            send(call, reply);
            call.done().succeeded();
        }
    }

    /** A bind that waits holds no thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // a bind's failure is a reply too
    private void bind(Call call, byte[] body) {
        // It has a deadline of its own.
        call.request().addIdleTimeoutListener(timeout -> false);
        verbs.bind(body).thenAccept(reply -> sendLater(call, reply));
    }

    /** Returns once the reply is out, since it may point into the body. */
    private void send(Call call, VerbResponse reply) throws IOException {
        begin(call, reply);
        if (reply.length() <= SMALL_REPLY_BYTES) {
            Content.Sink.write(call.response(), true, reply.joined());
            return;
        }
        try (OutputStream out = Response.asBufferedOutputStream(call.request(), call.response())) {
            reply.writeTo(out);
        }
    }

    /** Never blocks, so the loop may call it. */
    private void sendLater(Call call, VerbResponse reply) {
        begin(call, reply);
        call.response().write(true, reply.joined(), call.done());
    }

    private void begin(Call call, VerbResponse reply) {
        // Bind logs its own outcomes.
        if (!reply.error().isEmpty() && (reply.status() != 200 || !call.verb().equals("bind"))) {
            LOG.atWarn()
                    .addKeyValue("verb", call.verb())
                    .addKeyValue("error", reply.error())
                    .log("Request failed");
        }
        telemetry.answered(
                call.verb(), System.nanoTime() - call.began(), !reply.error().isEmpty());
        call.response().setStatus(reply.status());
        call.response()
                .getHeaders()
                .put(MimeTypes.Type.APPLICATION_JSON.getContentTypeField())
                .put(HttpHeader.CONTENT_LENGTH, reply.length());
    }
}
