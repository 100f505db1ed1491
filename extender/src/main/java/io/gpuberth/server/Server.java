package io.gpuberth.server;

import io.gpuberth.admission.Webhook;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.ThreadLoop;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.report.GaugeHook;
import io.gpuberth.report.RouteHook;
import io.gpuberth.report.ui.Ui;
import io.gpuberth.scheduler.upkeep.ControllerHook;
import io.gpuberth.server.http.RequestBody;
import io.gpuberth.server.http.Tls;
import io.gpuberth.server.http.VerbRoutes;
import io.gpuberth.server.http.WebServer;
import io.gpuberth.server.metrics.Metrics;
import io.gpuberth.server.metrics.ViewGauges;
import io.gpuberth.settings.Address;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.javalin.config.RoutesConfig;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running replica with its listeners. */
public final class Server implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);

    private final ThreadLoop loop = new ThreadLoop();
    private final Metrics metrics = new Metrics();
    private final Deque<AutoCloseable> parts = new ArrayDeque<>(List.of(loop, metrics));
    private final Settings settings;
    private final Cluster cluster;
    private final Replica replica;
    private final WebServer verbs;
    private volatile boolean stopping;

    public Server(Settings settings, Vendors vendors, Cluster cluster, Address listen) {
        this.settings = settings;
        this.cluster = cluster;
        parts.push(cluster);
        Tls tls = verbTls(settings, listen);
        if (cluster instanceof MemoryCluster memory) {
            loop.every(Duration.ofSeconds(1), memory::heartbeat);
        }
        replica = Replica.start(
                cluster,
                loop,
                vendors,
                Wiring.replicaOptions(settings),
                metrics,
                new SplittableRandom(new SecureRandom().nextLong()));
        metrics.add(new ViewGauges(replica, Version.number(), settings.get(Catalog.POD_METRICS)));
        vendors.hooks(GaugeHook.class).forEach(hook -> metrics.add(gauges -> hook.addGauges(replica.cache(), gauges)));
        // With a cluster in memory, the credentials at hand would be for some other cluster.
        if (!(cluster instanceof MemoryCluster)) {
            vendors.hooks(ControllerHook.class)
                    .forEach(hook -> parts.push(hook.start(replica.cache(), metrics.registry())));
        }
        settings.find(Catalog.STATUS_LISTEN)
                .ifPresent(address -> parts.push(WebServer.start(address, null, this::addStatusRoutes)));
        settings.find(Catalog.UI_LISTEN)
                .map(this::servePage)
                .ifPresent(url -> LOG.atInfo().addKeyValue("url", url).log("Serving the page"));
        serveWebhook(vendors);
        verbs = WebServer.start(listen, tls, routes -> {
            Wiring.VERB_PREFIXES.forEach(prefix -> new VerbRoutes(replica.verbs(), metrics).addTo(routes, prefix));
            vendors.hooks(RouteHook.class).forEach(hook -> hook.addRoutes(replica.cache(), routes));
            addStatusRoutes(routes);
        });
        parts.push(verbs);
    }

    public String url() {
        return verbs.url();
    }

    /** Opens the web page's own port until this server closes, and returns the page's URL. */
    public String servePage(Address address) {
        if (!address.isLoopback() && !settings.get(Catalog.INSECURE_PLAIN_HTTP)) {
            throw new BadInput("ui-listen: " + address + " is not a loopback address, and whoever reaches it sees every"
                    + " namespace's pods. Use kubectl port-forward, or ask for --insecure-plain-http");
        }
        Set<String> hosts = Text.list(settings.find(Catalog.UI_HOSTS).orElse(""));
        WebServer page = WebServer.start(
                address,
                null,
                routes -> Ui.addTo(routes, hosts, cluster, replica.cache(), loop, settings.get(Catalog.PREEMPTION)));
        parts.push(page);
        return page.url() + "/ui/";
    }

    /** Waits up to this long for an internal fault, after which the replica is of no use. */
    public boolean failsWithin(Duration time) throws InterruptedException {
        return loop.failsWithin(time);
    }

    public Replica replica() {
        return replica;
    }

    /** Lets the binds in flight end or withdraw, so that they leave nothing for another replica to clear. */
    @Override
    public void close() {
        stopping = true;
        Duration grace = settings.get(Catalog.SHUTDOWN_GRACE);
        try {
            replica.drain(grace).get(grace.toSeconds() + 17, TimeUnit.SECONDS);
            while (!parts.isEmpty()) {
                parts.pop().close();
            }
        } catch (Exception e) {
            LOG.warn("Did not stop cleanly: {}", e.toString());
        }
    }

    private void addStatusRoutes(RoutesConfig routes) {
        routes.get("/healthz", context -> context.result("ok"));
        routes.get("/readyz", context -> {
            Optional<String> unready = stopping
                    ? Optional.of("this replica is shutting down")
                    : replica.cache().watches().unready();
            context.status(unready.isPresent() ? 503 : 200).result(unready.orElse("ok"));
        });
        routes.get(
                "/metrics",
                context ->
                        metrics.scrape(context.contentType(Metrics.CONTENT_TYPE).outputStream()));
    }

    /** It has a port of its own, because the API server shows no client certificate. */
    private void serveWebhook(Vendors vendors) {
        if (!settings.givenTogether(Catalog.WEBHOOK_LISTEN, Catalog.WEBHOOK_TLS_CERT, Catalog.WEBHOOK_TLS_KEY)) {
            return;
        }
        Webhook webhook = new Webhook(vendors, settings.get(Catalog.WEBHOOK_SCHEDULERS), metrics.registry());
        Tls tls = new Tls(settings.get(Catalog.WEBHOOK_TLS_CERT), settings.get(Catalog.WEBHOOK_TLS_KEY), null);
        parts.push(WebServer.start(settings.get(Catalog.WEBHOOK_LISTEN), tls, routes -> {
            routes.post(
                    "/admit",
                    context -> context.json(
                            RequestBody.parse(context, webhook::answer).toString()));
            routes.exception(
                    BadInput.class, (fault, context) -> context.status(400).result(fault.getMessage()));
        }));
    }

    /** Whoever reaches bind can place pods with Berth's rights. */
    public static @Nullable Tls verbTls(Settings settings, Address listen) {
        if (settings.givenTogether(Catalog.TLS_CERT, Catalog.TLS_KEY, Catalog.TLS_CLIENT_CA)) {
            return new Tls(
                    settings.get(Catalog.TLS_CERT), settings.get(Catalog.TLS_KEY), settings.get(Catalog.TLS_CLIENT_CA));
        }
        if (!listen.isLoopback() && !settings.get(Catalog.INSECURE_PLAIN_HTTP)) {
            throw new BadInput(
                    "listen: " + listen + " is not a loopback address, and whoever reaches it could place pods. "
                            + "Give --tls-cert, --tls-key and --tls-client-ca, or ask for --insecure-plain-http");
        }
        return null;
    }
}
