package io.gpuberth.report.ui;

import static org.awaitility.Awaitility.await;

import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.device.gpushare.GpuShareVendor;
import io.gpuberth.device.hami.Declarations;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.input.Json;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.ThreadLoop;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.server.http.WebServer;
import io.gpuberth.settings.Address;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The page on loopback, over the mixed cluster in memory. */
final class ServedPage implements AutoCloseable {
    final MemoryCluster cluster = new MemoryCluster(true);
    final ThreadLoop loop = new ThreadLoop();
    final ClusterCache cache;
    private final WebServer server;

    /** While one of these is not complete, that server takes requests and answers none. */
    volatile CompletableFuture<?> berthResumes = CompletableFuture.completedFuture(null);

    volatile CompletableFuture<?> apiServerResumes = CompletableFuture.completedFuture(null);

    ServedPage() {
        this(ServedScope.WHOLE_CLUSTER);
    }

    ServedPage(ServedScope scope) {
        JsonNode none = Json.MAPPER.missingNode();
        List<Vendor> all = new ArrayList<>(Declarations.vendors(none));
        all.addAll(List.of(new GpuShareVendor(NvidiaResources::includes), new AmdVendor(none, Optional.empty())));
        Vendors vendors = new Vendors(all);
        ClusterFile.read(Path.of("src/test/resources/mixed-cluster.yaml"), vendors.facts())
                .forEach(cluster::put);
        cache = new ClusterCache(
                cluster, loop, vendors, new Policies(Strategy.BINPACK, Strategy.BINPACK), Duration.ofDays(1), scope);
        cache.start();
        await().atMost(Duration.ofMinutes(1))
                .until(() -> cache.watches().unready().isEmpty());
        server = WebServer.start(new Address("127.0.0.1", 0), null, routes -> {
            routes.before(context -> berthResumes.join());
            Ui.addTo(routes, Set.of("berth.example"), pausable(), cache, loop, true);
        });
    }

    /** The page's only request is a get. */
    private Cluster pausable() {
        return (Cluster) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Cluster.class},
                (self, method, arguments) ->
                        apiServerResumes.thenCompose(unused -> cluster.get((ObjectRef) arguments[0])));
    }

    /** Returns once the cache has seen all that was put so far. */
    void sync() {
        String name = UUID.randomUUID().toString();
        cluster.put(NodeFixture.plain(name).build());
        await().atMost(Duration.ofMinutes(1)).until(() -> cache.view(name) != null);
    }

    String url() {
        return server.url();
    }

    JsonNode add(PodFixture pod) {
        ObjectNode built = pod.build();
        built.withObjectProperty("metadata").put("namespace", "default");
        return cluster.put(built);
    }

    @Override
    public void close() {
        berthResumes.complete(null);
        server.close();
        loop.close();
    }
}
