package io.gpuberth.server.http;

import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/** Holds back each POST until its {@link Body} has come or is refused, so that no route waits for a caller. */
final class Bodies extends Handler.Wrapper {
    private final BodyBudget budget = new BodyBudget();

    Bodies(Handler routes) {
        super(routes);
    }

    @Override
    public boolean handle(Request request, Response response, Callback done) throws Exception {
        if (!request.getMethod().equals("POST")) {
            return super.handle(request, response, done);
        }
        Body body = new Body(request, budget);
        request.setAttribute(Body.ATTRIBUTE, body);
        body.receive(
                () -> passOn(request, response, body.isRefused() ? afterDiscarding(request, done) : done),
                done::failed);
        return true;
    }

    private void passOn(Request request, Response response, Callback done) {
        try {
            if (!super.handle(request, response, done)) {
                Response.writeError(request, response, done, 404);
            }
        } catch (Exception | Error e) {
            done.failed(e);
        }
    }

    /** A caller that is still sending a refused body would otherwise see a broken pipe, and never the reason. */
    private static Callback afterDiscarding(Request request, Callback done) {
        return Callback.from(() -> Content.Source.consumeAll(request, Callback.from(done::succeeded)), done::failed);
    }
}
