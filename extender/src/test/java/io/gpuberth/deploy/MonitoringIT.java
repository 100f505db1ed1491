package io.gpuberth.deploy;

import static io.gpuberth.testkit.PodFixture.pod;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.ExternalTool;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Kubelets;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** A real Prometheus scrapes three replicas as the job "three", and the first of them again as the job "one". */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MonitoringIT {
    private static final Path ALERTS = Path.of(Chart.PATH, "files/alerts.yaml");
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String PODS = "/api/v1/namespaces/default/pods";

    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private final List<BerthProcess> replicas = new ArrayList<>();
    private final String prometheus = "127.0.0.1:" + ChildProcess.freePort();
    private final JsonNode dashboard = JsonMapper.shared().readTree(Path.of(Chart.PATH, "files/dashboard.json"));

    @BeforeAll
    void start(@TempDir Path storage) {
        ControlPlane plane = started(ControlPlane.start());
        started(new Kubelets(plane));
        for (NodeFixture node : List.of(
                NodeFixture.gpushare("alibaba", 2, 16),
                NodeFixture.biren("biren", 2),
                NodeFixture.nvidia("nvidia", 2, 24_576))) {
            plane.api().post("/api/v1/nodes", node.build());
        }
        plane.api()
                .post(
                        "/api/v1/namespaces/default/resourcequotas",
                        Map.of(
                                "metadata",
                                Map.of("name", "gpus"),
                                "spec",
                                Map.of("hard", Map.of("limits." + Keys.NVIDIA_MEMORY, "8192"))));
        for (int i = 0; i < 3; i++) {
            replicas.add(started(BerthProcess.launch(plane.kubeconfig())));
        }
        List<String> targets =
                replicas.stream().map(each -> "'127.0.0.1:" + each.port() + "'").toList();
        Path config = plane.write("prometheus.yaml", """
                global: {scrape_interval: 1s}
                scrape_configs:
                  - {job_name: one, static_configs: [{targets: [%s]}]}
                  - {job_name: three, static_configs: [{targets: %s}]}
                """.formatted(targets.get(0), targets));
        started(ChildProcess.start(
                ExternalTool.PROMETHEUS.command(
                        "--config.file=" + config,
                        "--storage.tsdb.path=" + storage,
                        "--web.listen-address=" + prometheus),
                plane.write("prometheus.log", "")));
        awaitValue("sum(berth_ready)", "4");

        Map<String, PodFixture> placed = Map.of(
                "alibaba", pod("a", Keys.GPU_MEM, 4),
                "biren", pod("b", Keys.BIREN, 1),
                "nvidia",
                        pod("n", Keys.NVIDIA, 1)
                                .limit(Keys.NVIDIA_MEMORY, 2_048)
                                .limit(Keys.NVIDIA_CORES, 30));
        Iterator<BerthProcess> next = replicas.iterator();
        placed.forEach((node, fixture) -> {
            BerthProcess replica = next.next();
            JsonNode pod = plane.api().post(PODS, fixture.build());
            assertThat(replica.fits(pod, node)).isTrue();
            assertThat(replica.bind(pod, node).join()).isEmpty();
        });
        assertThat(replicas.get(0)
                        .fits(
                                plane.api()
                                        .post(
                                                PODS,
                                                pod("wide", Keys.GPU_MEM, 20).build()),
                                "alibaba"))
                .isFalse();
        awaitValue("sum(berth_pending_pods) + sum(berth_device_slots_allocated)", "16");
    }

    @AfterAll
    void stop() throws Exception {
        while (!parts.isEmpty()) {
            parts.pop().close();
        }
    }

    @Test
    void everyDashboardQueryReturnsData() {
        List<String> queries = dashboard.findValuesAsString("expr");

        assertThat(queries).hasSizeGreaterThan(15);
        for (String query : queries) {
            await(query)
                    .atMost(PATIENCE)
                    .pollDelay(Duration.ZERO)
                    .until(() -> query(query, "three").values().stream().anyMatch(value -> !value.equals("NaN")));
        }
    }

    @Test
    void totalsAreTheSameWithOneReplicaOrThree() {
        List<String> ofTheCluster = dashboard.findValuesAsString("expr").stream()
                .filter(query -> query.matches(".*berth_(device_|namespace_|\\w+_(pods|nodes|devices)).*"))
                .toList();

        assertThat(ofTheCluster)
                .hasSizeGreaterThan(8)
                .allSatisfy(query -> assertThat(query(query, "three")).as(query).isEqualTo(query(query, "one")));
        assertThat(panel("Devices")).containsExactly("6");
        assertThat(panel("Pending pods")).containsExactly("1");
        assertThat(query("berth_pending_pods_by_resource{job='one'} > 0", ""))
                .hasSize(1)
                .allSatisfy((labels, value) -> {
                    assertThat(labels).contains(Keys.GPU_MEM);
                    assertThat(value).isEqualTo("1");
                });
        assertThat(panel("Devices held")).containsExactlyInAnyOrder("0.25", "1", "0.083333");
        assertThat(panel("Cores held")).containsExactly("0.3");
        assertThat(panel("Quota left")).containsExactly("6144");
        assertThat(panel("Pending pods by namespace")).containsExactly("1");
        assertThat(panel("Ready replicas")).containsExactly("3");
    }

    @Test
    void promtoolPassesTheMetrics() {
        assertThat(ChildProcess.run(
                        ExternalTool.PROMTOOL.command("check", "metrics"),
                        replicas.get(0).get("/metrics").body()))
                .isEmpty();
    }

    @Test
    void everyAlertPassesItsUnitTestsUsesRealMetricsAndHasARunbookEntry() throws IOException {
        Path tests = Path.of("../deploy/alerts.test.yaml");
        assertThat(ExternalTool.PROMTOOL.run("test", "rules", tests.toString())).contains("SUCCESS");

        List<JsonNode> rules = YAMLMapper.shared().readTree(ALERTS).findParents("alert");
        assertThat(rules).isNotEmpty();
        for (JsonNode rule : rules) {
            String name = rule.path("alert").asString();
            assertThat(Files.readString(tests)).contains("alertname=\"" + name + "\"");
            assertThat(Files.readString(Path.of("../docs/runbook.md"))).contains("### " + name + "\n");
            Pattern.compile("(berth|jvm)_\\w+")
                    .matcher(rule.path("expr").asString())
                    .results()
                    .map(MatchResult::group)
                    .forEach(metric -> assertThat(query(metric, "")).as(metric).isNotEmpty());
        }
    }

    private Collection<String> panel(String title) {
        JsonNode panel = dashboard
                .path("panels")
                .valueStream()
                .filter(each -> each.path("title").asString().equals(title))
                .findFirst()
                .orElseThrow();
        return query(panel.at("/targets/0/expr").asString(), "three").values();
    }

    private void awaitValue(String query, String value) {
        await(query)
                .atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> query(query, "").containsValue(value));
    }

    /** Values by their labels, with Grafana's variables filled in. */
    private Map<String, String> query(String query, String job) {
        String filled = query.replace("$job", job).replace("$node", ".*").replace("$__rate_interval", "10m");
        try (var reply = URI.create("http://" + prometheus + "/api/v1/query?query=" + URLEncoder.encode(filled, UTF_8))
                .toURL()
                .openStream()) {
            return JsonMapper.shared()
                    .readTree(reply)
                    .at("/data/result")
                    .valueStream()
                    .collect(Collectors.toMap(
                            each -> each.path("metric").toString(),
                            each -> each.at("/value/1").asString()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private <T extends AutoCloseable> T started(T part) {
        parts.push(part);
        return part;
    }
}
