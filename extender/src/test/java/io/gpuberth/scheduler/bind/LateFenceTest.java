package io.gpuberth.scheduler.bind;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.amd.AmdFixtures;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.server.Server;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Address;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.PodFixture;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A repartition has closed the node, and this replica's watch does not show that yet. */
class LateFenceTest {
    @ParameterizedTest(name = "closed: {0}")
    @ValueSource(booleans = {true, false})
    void bindGoesByTheNodeAsItIsNow(boolean closed) throws Exception {
        ObjectNode node = AmdFixtures.mi300x("n").resource(AmdKeys.GPU, 8).build();
        MemoryCluster watched = new MemoryCluster(true);
        ObjectNode current = (ObjectNode) watched.put(node).deepCopy();
        if (closed) {
            current.withObject("/metadata/annotations").put(AmdKeys.RUN, """
                    {"version": 1, "origin": "demand", "step": "draining", "since": "2026-01-02T03:04:05Z"}""");
        }
        ObjectNode manifest = PodFixture.pod("p", AmdKeys.GPU, 1).build();
        manifest.withObject("/metadata").put("namespace", "default").put("uid", "u");
        JsonNode pod = watched.put(manifest);
        Cluster lagging = (Cluster) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Cluster.class},
                (self, method, given) -> method.getName().equals("get") && given[0].equals(ObjectRef.node("n"))
                        ? CompletableFuture.completedFuture(current)
                        : method.invoke(watched, given));
        Settings settings = Settings.defaults();

        try (Server server = new Server(settings, Wiring.vendors(settings), lagging, new Address("127.0.0.1", 0))) {
            Wiring.awaitReady(server.replica().cache(), Duration.ofMinutes(1));
            String error = server.replica()
                    .binder()
                    .bind(new BindRequest(ObjectRef.of("Pod", pod), Manifests.uid(pod), "n"))
                    .join()
                    .message();

            assertThat(error).isEqualTo(closed ? "the node is being repartitioned to another profile" : "");
            assertThat(watched.list(WatchSource.PODS)
                            .get(0)
                            .at("/spec/nodeName")
                            .asString(""))
                    .isEqualTo(closed ? "" : "n");
        }
    }
}
