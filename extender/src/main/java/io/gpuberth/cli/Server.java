package io.gpuberth.cli;

import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.ThreadLoop;
import io.gpuberth.cluster.memory.MemoryCluster;
import io.gpuberth.http.GpuShareRoutes;
import io.gpuberth.http.StatusRoutes;
import io.gpuberth.http.Tls;
import io.gpuberth.http.VerbHandler;
import io.gpuberth.http.WebServer;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.metrics.HamiGauges;
import io.gpuberth.metrics.Metrics;
import io.gpuberth.metrics.ViewGauges;
import io.gpuberth.partition.Autopilot;
import io.gpuberth.partition.Fleet;
import io.gpuberth.partition.PartitionGauges;
import io.gpuberth.settings.Address;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.gpuberth.ui.Ui;
import io.gpuberth.vendor.Vendors;
import io.gpuberth.vendor.amd.Amd;
import io.gpuberth.verb.Replica;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running replica with its listeners. */
final class Server implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);

    private final ThreadLoop loop = new ThreadLoop();
    private final Metrics metrics = new Metrics();
    private final Deque<AutoCloseable> parts = new ArrayDeque<>(List.of(loop, metrics));
    private final Duration grace;
    private final Replica replica;
    private final WebServer verbs;
    private volatile boolean stopping;

    Server(Settings settings, Vendors vendors, Cluster cluster, Address listen) {
        parts.push(cluster);
        Tls tls = verbTls(settings, listen);
        grace = settings.get(Catalog.SHUTDOWN_GRACE);
        if (cluster instanceof MemoryCluster memory) {
            loop.every(Duration.ofSeconds(1), memory::heartbeat);
        }
        replica = Replica.start(
                cluster,
                loop,
                vendors,
                Setup.tuning(settings),
                metrics,
                new SplittableRandom(new SecureRandom().nextLong()));
        metrics.add(new ViewGauges(replica, Version.number(), settings.get(Catalog.POD_METRICS)));
        if (settings.get(Catalog.HAMI_METRICS)) {
            metrics.add(new HamiGauges(replica.inventory()));
        }
        Amd amd = Setup.amd(settings);
        metrics.add(new PartitionGauges(replica.inventory(), amd));
        // A cluster in memory has no DCM, and the credentials at hand would be for some other cluster.
        if (settings.get(Catalog.REPARTITION_ON_DEMAND) && !(cluster instanceof MemoryCluster)) {
            parts.push(autopilot(settings, amd).start());
        }
        StatusRoutes status = new StatusRoutes(this::unready, metrics);
        settings.find(Catalog.STATUS_LISTEN)
                .ifPresent(address -> parts.push(WebServer.start(address, null, status::addTo)));
        settings.find(Catalog.UI_LISTEN).ifPresent(address -> {
            WebServer ui = Ui.start(
                    address,
                    settings.get(Catalog.INSECURE_PLAIN_HTTP),
                    Text.list(settings.find(Catalog.UI_HOSTS).orElse("")),
                    cluster,
                    replica.inventory(),
                    loop);
            parts.push(ui);
            LOG.atInfo().addKeyValue("url", ui.url() + "/ui/").log("Serving the page");
        });
        WebhookListener.start(settings, vendors, metrics).ifPresent(parts::push);
        verbs = WebServer.start(listen, tls, new VerbHandler(replica.verbs(), metrics), routes -> {
            new GpuShareRoutes(replica.inventory(), Version.number()).addTo(routes);
            status.addTo(routes);
        });
        parts.push(verbs);
    }

    String url() {
        return verbs.url();
    }

    /** Waits up to this long for an internal fault, after which the replica is of no use. */
    boolean failsWithin(Duration time) throws InterruptedException {
        return loop.failsWithin(time);
    }

    Replica replica() {
        return replica;
    }

    /** Lets the binds in flight end or withdraw, so that they leave nothing for another replica to clear. */
    @Override
    public void close() {
        stopping = true;
        try {
            replica.drain(grace).get(grace.toSeconds() + 17, TimeUnit.SECONDS);
            while (!parts.isEmpty()) {
                parts.pop().close();
            }
        } catch (Exception e) {
            LOG.warn("Did not stop cleanly: {}", e.toString());
        }
    }

    private Autopilot autopilot(Settings settings, Amd amd) {
        Autopilot.Rules rules = new Autopilot.Rules(
                settings.get(Catalog.REPARTITION_AFTER),
                settings.get(Catalog.REPARTITION_COOL_DOWN),
                settings.get(Catalog.REPARTITION_MAX_NODES),
                settings.get(Catalog.REPARTITION_TIMEOUT));
        return new Autopilot(
                new Fleet(Setup.credentials(settings), amd),
                replica.inventory(),
                amd,
                rules,
                Clock.systemUTC(),
                metrics.registry());
    }

    private Optional<String> unready() {
        return stopping
                ? Optional.of("this replica is shutting down")
                : replica.inventory().watches().unready();
    }

    /** Whoever reaches bind can place pods with Berth's rights. */
    static @Nullable Tls verbTls(Settings settings, Address listen) {
        List<Path> files = Stream.of(Catalog.TLS_CERT, Catalog.TLS_KEY, Catalog.TLS_CLIENT_CA)
                .flatMap(each -> settings.find(each).stream())
                .toList();
        if (files.size() == 3) {
            return new Tls(files.get(0), files.get(1), files.get(2));
        }
        if (!files.isEmpty()) {
            throw new BadInput("tls-cert, tls-key and tls-client-ca go together: give all three, or none");
        }
        if (!listen.isLoopback() && !settings.get(Catalog.INSECURE_PLAIN_HTTP)) {
            throw new BadInput(
                    "listen: " + listen + " is not a loopback address, and whoever reaches it could place pods. "
                            + "Give --tls-cert, --tls-key and --tls-client-ca, or ask for --insecure-plain-http");
        }
        return null;
    }
}
