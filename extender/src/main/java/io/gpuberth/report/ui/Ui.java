package io.gpuberth.report.ui;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** The page's routes. It names every namespace's pods and asks for no login, so it shares no port with the verbs. */
public final class Ui {
    /** No inline script or style, nothing from elsewhere, and no way to turn a string into markup. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            + "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
            + "require-trusted-types-for 'script'; trusted-types 'none'";

    /** Against DNS rebinding: a web site can point its own name at this port, but cannot make a browser send these. */
    private static final Pattern SAFE_HOST =
            Pattern.compile("(?i)(localhost|\\d{1,3}(\\.\\d{1,3}){3}|\\[[0-9a-f:.]+])(:\\d{1,5})?");

    private static final List<String> SCRIPTS = List.of(
            "address.js", "api.js", "app.js", "clicks.js", "dom.js", "map.js", "namespaces.js", "nodes.js", "pods.js");

    private Ui() {}

    /** {@code hosts} are the names, besides localhost and plain addresses, under which it may be reached. */
    public static void addTo(
            RoutesConfig routes,
            Set<String> hosts,
            Cluster cluster,
            ClusterCache cache,
            EventLoop loop,
            boolean preemption) {
        routes.before(context -> guard(context, hosts));
        routes.exception(BadInput.class, (fault, context) -> fail(context, 400, fault.getMessage()));
        routes.exception(
                ApiException.class,
                (fault, context) -> fail(
                        context,
                        fault.isNotFound() ? 404 : 502,
                        fault.isRetryable() ? ApiServerProbe.sentence(fault) : fault.getMessage()));
        routes.exception(
                HttpResponseException.class,
                (fault, context) -> fail(
                        context,
                        fault.getStatus(),
                        switch (fault.getStatus()) {
                            case 404 ->
                                "there is nothing at " + Text.quote(context.path()) + "; the page is at /ui/, and "
                                        + UiApi.ROOT + "/openapi.json lists the API's paths";
                            case 405 -> "the page and its API only read, so they take only GET";
                            default -> "the request was refused with status " + fault.getStatus();
                        }));
        routes.get("/", context -> context.redirect("ui/"));
        byte[] page = asset("index.html");
        routes.get("/ui", context -> {
            // The page's links are relative, so that it also works under a proxy's prefix.
            if (context.path().endsWith("/")) {
                context.contentType("text/html; charset=utf-8").result(page);
            } else {
                context.redirect("ui/");
            }
        });
        SCRIPTS.forEach(name -> serve(routes, "/ui/", name, "text/javascript; charset=utf-8"));
        serve(routes, "/ui/", "style.css", "text/css; charset=utf-8");
        serve(routes, "/ui/", "icon.svg", "image/svg+xml");
        serve(routes, UiApi.ROOT + "/", "openapi.json", "application/json");
        new UiApi(cluster, cache, loop, preemption).addTo(routes);
    }

    private static void guard(Context context, Set<String> hosts) {
        context.header("Content-Security-Policy", POLICY)
                .header("X-Content-Type-Options", "nosniff")
                .header("Cross-Origin-Resource-Policy", "same-origin")
                .header("Referrer-Policy", "no-referrer")
                .header("Cache-Control", "private, no-cache");
        String host = Objects.requireNonNullElse(context.header("Host"), "");
        String name = host.replaceFirst(":\\d+$", "");
        if (!SAFE_HOST.matcher(host).matches() && hosts.stream().noneMatch(name::equalsIgnoreCase)) {
            fail(
                    context,
                    403,
                    "the page is not served under the name " + Text.quote(name)
                            + "; use localhost, or add the name to ui-hosts");
            context.skipRemainingHandlers();
        }
    }

    private static void fail(Context context, int status, String message) {
        context.status(status)
                .contentType("application/json")
                .result(Json.MAPPER.writeValueAsBytes(Map.of("error", message)));
    }

    private static void serve(RoutesConfig routes, String folder, String name, String type) {
        byte[] content = asset(name);
        routes.get(folder + name, context -> context.contentType(type).result(content));
    }

    private static byte[] asset(String name) {
        try (InputStream in = requireNonNull(Ui.class.getResourceAsStream(name), name)) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
