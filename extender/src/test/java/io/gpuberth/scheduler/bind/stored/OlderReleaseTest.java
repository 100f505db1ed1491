package io.gpuberth.scheduler.bind.stored;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.device.amd.RunRecord;
import io.gpuberth.device.amd.partition.SystemWorkload;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.amd.Run.Marks;
import io.gpuberth.model.amd.Run.Origin;
import io.gpuberth.model.amd.Run.Step;
import io.gpuberth.server.Served;
import io.gpuberth.server.Server;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.PodFixture;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Every format that an older release stored still opens, and still means what it meant. */
class OlderReleaseTest {
    private static final String CLUSTER = "src/test/resources/older-release/cluster.yaml";
    private static final String SETTINGS = "src/test/resources/older-release/settings.yaml";
    private static final Duration PATIENCE = Duration.ofSeconds(40);

    private final List<? extends JsonNode> stored = YamlFile.read(Path.of(CLUSTER));
    private final Settings settings = Settings.load(Map.of("config", SETTINGS), Map.of());
    private final MemoryCluster cluster = new MemoryCluster(false);

    @Test
    void itsRecordsIntentAndKeptInventoryPutEachPodOnItsDevice() {
        CommandRun run = CommandRun.berth("inspect", "--cluster-file=" + CLUSTER, "--config=" + SETTINGS);

        assertThat(run.err()).isEmpty();
        assertThat(run.out()
                        .lines()
                        .map(line -> line.replaceAll("\\[.*]", "").strip().replaceAll(" +", " ")))
                .containsSubsequence(
                        "0 0/16 GiB healthy",
                        "1 10/16 GiB healthy default/share (10 GiB)",
                        "partitions: repartitioning, profile cpx; change to cpx: partitioning",
                        "closed: the node is being repartitioned to another profile",
                        "card_0 63.5/63.5 GiB healthy default/in-bind (binding)",
                        "card_1 63.5/63.5 GiB healthy default/whole",
                        "card_2 0/31.8 GiB healthy",
                        "card_3 31.8/31.8 GiB healthy default/half",
                        "GPU-nvidia-0 19.5/23.4 GiB 0/100 cores 1/10 slots healthy default/in-hand-off (19.5 GiB)",
                        // The init container's 9,000 MiB, since it may run again.
                        "largest request that fits: nvidia.com/gpu: 1, nvidia.com/gpumem: 15000, nvidia.com/gpucores: 70");
    }

    @Test
    void theIntentAndLockOfItsDeadBindGiveWay() {
        try (Server server = serve()) {
            assertThat(bind(server, pod("new", Keys.BIREN, 1), "biren"))
                    .succeedsWithin(PATIENCE)
                    .isEqualTo("");

            assertThat(annotation(ObjectRef.pod("default", "new"), Keys.BIREN_ALLOCATED))
                    .isEqualTo("card_0,Biren,0,0:;");
            assertThat(annotation(ObjectRef.pod("default", "in-bind"), Keys.INTENT))
                    .isEmpty();
            assertThat(annotation(ObjectRef.node("biren"), Keys.NODE_LOCK)).endsWith(",default,new");
        }
    }

    @Test
    void aHandOffThatItBeganKeepsItsLockUntilTheKubeletReports() {
        try (Server server = serve()) {
            var bind = bind(server, pod("new", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 5_000), "nvidia");
            await().atMost(PATIENCE)
                    .during(Duration.ofMillis(500))
                    .until(() -> !annotation(ObjectRef.pod("default", "new"), Keys.INTENT)
                            .isEmpty());
            assertThat(annotation(ObjectRef.node("nvidia"), Keys.NODE_LOCK)).endsWith(",default,in-hand-off");

            ObjectNode admitted = (ObjectNode) object("in-hand-off").deepCopy();
            admitted.putObject("status").put("phase", "Running");
            cluster.put(admitted);

            assertThat(bind).succeedsWithin(PATIENCE).isEqualTo("");
            assertThat(annotation(ObjectRef.pod("default", "new"), Keys.NVIDIA_ALLOCATED))
                    .isEqualTo("GPU-nvidia-1,NVIDIA,5000,0:;");
        }
    }

    @Test
    void itsRepartitionHasAllThatResumingNeeds() {
        Instant then = Instant.parse("2026-12-25T19:57:48Z");

        assertThat(RunRecord.read(Manifests.annotation(object("amd"), "gpuberth.io/repartition")))
                .isEqualTo(new io.gpuberth.model.amd.Run(
                        "9f803c94-9cd4-44ec-947e-ff7706fb49f4",
                        Origin.COMMAND,
                        "cpx",
                        8,
                        false,
                        Step.PARTITIONING,
                        then,
                        new Marks(then, true, false, 252),
                        ""));
    }

    @Test
    void itsTolerationIsStillBerthsToRemove() {
        SystemWorkload workload = new SystemWorkload("Deployment", object("dns"));

        assertThat(workload.hasBerthsToleration()).isTrue();
        assertThat(workload.lacksToleration()).isFalse();
    }

    @Test
    void itsSettingsFileStillApplies() {
        assertThat(settings.get(Catalog.NODE_POLICY)).isEqualTo(Strategy.SPREAD);
        assertThat(settings.get(Catalog.SHUTDOWN_GRACE)).isEqualTo(Duration.ofSeconds(5));
        assertThat(CommandRun.berth("scheduler-config", "--config=" + SETTINGS).out())
                .contains("httpTimeout: 45s", "acme.example/npumem", "hygon.com/renamed")
                .doesNotContain("hygon.com/dcunum");
    }

    private Server serve() {
        stored.forEach(cluster::put);
        Server server = new Server(settings, Wiring.vendors(settings), cluster, Served.LOOPBACK);
        await().atMost(PATIENCE)
                .until(() -> server.replica().cache().watches().unready().isEmpty());
        return server;
    }

    /** Completes with the refusal, or with an empty text once the pod is bound. */
    private CompletableFuture<String> bind(Server server, PodFixture fixture, String node) {
        ObjectNode pod = fixture.build();
        pod.withObject("/metadata").put("namespace", "default");
        ObjectNode arguments = Json.object()
                .put("PodName", Manifests.name(pod))
                .put("PodNamespace", "default")
                .put("PodUID", Manifests.uid(cluster.put(pod)))
                .put("Node", node);
        var request = HttpRequest.newBuilder(URI.create(server.url() + "/bind"))
                .version(HttpClient.Version.HTTP_1_1)
                .POST(HttpRequest.BodyPublishers.ofString(arguments.toString()));
        return HttpClient.newHttpClient()
                .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(reply -> Json.text(Json.parse(reply.body()).path("Error")));
    }

    private String annotation(ObjectRef object, String key) {
        return Manifests.annotation(cluster.get(object).join(), key);
    }

    private JsonNode object(String name) {
        return stored.stream()
                .filter(each -> Manifests.name(each).equals(name))
                .findFirst()
                .orElseThrow();
    }
}
