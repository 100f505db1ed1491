package io.gpuberth.ui;

import static org.awaitility.Awaitility.await;

import io.gpuberth.cluster.ThreadLoop;
import io.gpuberth.cluster.memory.ClusterFile;
import io.gpuberth.cluster.memory.MemoryCluster;
import io.gpuberth.http.WebServer;
import io.gpuberth.input.Json;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.settings.Address;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import io.gpuberth.vendor.amd.Amd;
import io.gpuberth.vendor.gpushare.GpuShare;
import io.gpuberth.vendor.hami.Declarations;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The page on loopback, over the mixed cluster in memory. */
final class ServedPage implements AutoCloseable {
    final MemoryCluster cluster = new MemoryCluster(true);
    final ThreadLoop loop = new ThreadLoop();
    final Inventory inventory;
    private final WebServer server;

    ServedPage() {
        JsonNode none = Json.MAPPER.missingNode();
        List<Vendor> all = new ArrayList<>(Declarations.vendors(none));
        all.addAll(List.of(new GpuShare(), new Amd(none, Optional.empty())));
        Vendors vendors = new Vendors(all);
        ClusterFile.read(Path.of("src/test/resources/mixed-cluster.yaml"), vendors.facts())
                .forEach(cluster::put);
        inventory = new Inventory(
                cluster, loop, vendors, new Policies(Strategy.BINPACK, Strategy.BINPACK), Duration.ofDays(1));
        inventory.start();
        await().atMost(Duration.ofMinutes(1))
                .until(() -> inventory.watches().unready().isEmpty());
        server = Ui.start(new Address("127.0.0.1", 0), false, Set.of("berth.example"), cluster, inventory, loop);
    }

    String url() {
        return server.url();
    }

    void add(PodFixture pod) {
        ObjectNode built = pod.build();
        built.withObjectProperty("metadata").put("namespace", "default");
        cluster.put(built);
    }

    @Override
    public void close() {
        server.close();
        loop.close();
    }
}
