package io.gpuberth.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.GivenDevice;
import io.gpuberth.testkit.Kubelets;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.RestApi;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import tools.jackson.databind.JsonNode;

/**
 * One test's turn on a shared cluster: a namespace of its own, and no nodes at first. A missing, wrong or overfilled
 * device fails the test, whatever else it asserts.
 */
final class Lab implements BeforeEachCallback, AfterEachCallback {
    /** Long enough for a busy machine, and well short of the 5 minutes after which the scheduler retries by itself. */
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final boolean scheduled;
    private final String namespace = "test-" + UUID.randomUUID().toString().substring(0, 8);
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private final List<String> nodes = new ArrayList<>();
    private SharedCluster cluster;

    private Lab(boolean scheduled) {
        this.scheduled = scheduled;
    }

    /** With kube-scheduler, configured by {@code berth scheduler-config}. */
    static Lab withScheduler() {
        return new Lab(true);
    }

    /** For tests that call the verbs, bring their own scheduler or disturb the API server. */
    static Lab withoutScheduler() {
        return new Lab(false);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        cluster = context.getRoot()
                .getStore(ExtensionContext.Namespace.create(Lab.class))
                .getOrComputeIfAbsent(scheduled, key -> new SharedCluster(), SharedCluster.class);
        if (scheduled) {
            cluster.needScheduler();
        }
        berth().awaitReady();
        api().post("/api/v1/namespaces", Map.of("metadata", Map.of("name", namespace)));
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        if (cluster == null) {
            return;
        }
        List<String> problems = problems();
        while (!owned.isEmpty()) {
            owned.pop().close();
        }
        nodes.forEach(kubelets()::reset);
        api().delete(path("pods"), Map.of("gracePeriodSeconds", 0));
        api().delete("/api/v1/nodes", "{}");
        kubelets().setLag(Kubelets.USUAL_LAG);
        kubelets().setRealPace(false);
        assertThat(problems).isEmpty();
        patiently("no pod is left undeletable")
                .untilAsserted(() -> assertThat(pods()).isEmpty());
        patiently("Berth forgets the nodes").until(() -> nodes.stream().noneMatch(node -> knows(berth(), node)));
    }

    ControlPlane plane() {
        return cluster.plane;
    }

    RestApi api() {
        return cluster.plane.api();
    }

    BerthProcess berth() {
        return cluster.berth;
    }

    Kubelets kubelets() {
        return cluster.kubelets;
    }

    String namespace() {
        return namespace;
    }

    /** The path of a core resource in this test's namespace. */
    String path(String resource) {
        return "/api/v1/namespaces/" + namespace + "/" + resource;
    }

    void needControllers() {
        cluster.needControllers();
    }

    /** Closes this when the test ends. */
    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** Creates an object that is deleted when the test ends, and returns its path. */
    String create(String collection, Object body) {
        String path = collection + "/" + Manifests.name(api().post(collection, body));
        own(() -> api().delete(path, "{}"));
        return path;
    }

    /** Creates nodes with devices, and waits until Berth has seen them. */
    void add(NodeFixture... fixtures) {
        for (NodeFixture fixture : fixtures) {
            String name = Manifests.name(api().post("/api/v1/nodes", fixture.build()));
            nodes.add(name);
            patiently("Berth sees node " + name).until(() -> knows(berth(), name));
        }
    }

    JsonNode node(String name) {
        return api().get("/api/v1/nodes/" + name);
    }

    JsonNode submit(PodFixture pod) {
        return api().post(path("pods"), pod.build());
    }

    JsonNode get(String pod) {
        return api().get(path("pods/" + pod));
    }

    List<JsonNode> pods() {
        return api().list(path("pods"));
    }

    void deleteAtOnce(String pod) {
        api().delete(path("pods/" + pod), Map.of("gracePeriodSeconds", 0));
    }

    /** Submits a pod, waits until it runs, and returns the devices that it really got. */
    Set<String> run(PodFixture pod) {
        return running(Manifests.name(submit(pod)));
    }

    Set<String> running(String pod) {
        patiently(pod + " runs").untilAsserted(() -> {
            JsonNode now = get(pod);
            assertThat(Manifests.phase(now)).as("%s", now.path("status")).isEqualTo("Running");
        });
        return kubelets().given(get(pod)).orElse(Map.of()).values().stream()
                .flatMap(List::stream)
                .map(GivenDevice::device)
                .collect(Collectors.toSet());
    }

    /** Submits a pod, which must stay unbound with these words in the scheduler's message. */
    void refused(PodFixture pod, String words) {
        String name = Manifests.name(submit(pod));
        patiently(name + " is refused")
                .failFast(() -> assertThat(Manifests.nodeName(get(name)))
                        .as("the node of " + name)
                        .isEmpty())
                .untilAsserted(() -> assertThat(
                                get(name).at("/status/conditions/0/message").asString(""))
                        .containsIgnoringCase(words));
    }

    /** Waits for a Warning Event about a pod, from anyone but the scheduler, and returns its message. */
    String warning(String pod) {
        String events = path("events?fieldSelector=type=Warning,reason!=FailedScheduling,involvedObject.name=" + pod);
        return patiently("a Warning about " + pod)
                .until(() -> api().list(events), found -> !found.isEmpty())
                .get(0)
                .path("message")
                .asString();
    }

    /** A pod as the scheduler would send it to a verb, which need not exist. */
    JsonNode probe(PodFixture pod) {
        return api().post(path("pods?dryRun=All"), pod.build());
    }

    ConditionFactory patiently(String what) {
        return await(what).atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(100));
    }

    private List<String> problems() {
        return kubelets().problems().stream()
                .filter(problem -> problem.contains(namespace))
                .toList();
    }

    private static boolean knows(BerthProcess berth, String node) {
        return berth.get("/metrics").body().contains("node=\"" + node + "\"");
    }
}
