package io.gpuberth.node;

import static io.gpuberth.testkit.Manifests.annotation;
import static io.gpuberth.testkit.Manifests.name;
import static io.gpuberth.testkit.Manifests.phase;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.gpuberth.scheduler.upkeep.NodeMarks;
import io.gpuberth.testkit.DevicePlugin;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.NodeImages;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.RealNode;
import io.gpuberth.testkit.RestApi;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Berth's image under its chart, on a real kubelet. The tests are ordered so that the cards seldom change. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RealNodeIT {
    /** Whose image and chart to test. Another release's checkout shows whether these tests catch its faults. */
    private static final Path CHECKOUT = Path.of(System.getProperty("node.checkout", ".."));

    private static final String PODS = "/api/v1/namespaces/default/pods";
    private static final String JOBS = "/apis/batch/v1/namespaces/default/jobs";
    private static final String ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/berth";
    private static final List<String> SHARE_RESOURCES =
            List.of(Keys.NVIDIA_MEMORY, "nvidia.com/gpumem-percentage", "nvidia.com/gpucores", "nvidia.com/priority");
    private static final int BURST = 2 * Cards.COUNT;

    private RealNode node;
    private RestApi api;
    private Cards cards;
    private DevicePlugin plugin;

    @BeforeAll
    void install() throws Exception {
        node = RealNode.start(CHECKOUT);
        api = node.api();
        node.helm(
                "install",
                "berth",
                CHECKOUT.resolve("deploy/helm/berth").toString(),
                "--namespace=berth",
                "--create-namespace",
                "--set=image.repository=" + NodeImages.BERTH + ",image.tag=" + NodeImages.TAG,
                "--wait",
                "--timeout=4m");
    }

    @AfterEach
    void deleteWorkloads() throws IOException {
        node.keepContainerLogs();
        api.delete(JOBS, Map.of("propagationPolicy", "Background"));
        api.delete(PODS, Map.of());
        await("every pod is gone").untilAsserted(() -> assertThat(names()).isEmpty());
    }

    @AfterAll
    void stop() throws Exception {
        if (node != null) {
            node.close();
        }
    }

    @Test
    @Order(1)
    void anAlibabaJobPrintsTheRecordedCards() throws IOException {
        use(Cards.GPUSHARE);

        JsonNode status = awaitEnd(api.post(JOBS, cards.job("train", 2)));

        assertThat(status.path("failed").asInt(0)).isZero();
        assertThat(api.list(PODS)).hasSize(2);
        assertPrintTheirRecords(api.list(PODS));
    }

    @Test
    @Order(2)
    void deletionsInAnAlibabaBurstHarmNoOtherPod() throws IOException {
        burst(Cards.GPUSHARE);
    }

    @Test
    @Order(3)
    void aBirenPodPrintsTheRecordedSlice() throws IOException {
        onePod(Cards.BIREN);
    }

    @Test
    @Order(4)
    void deletionsInABirenBurstHarmNoOtherPod() throws IOException {
        burst(Cards.BIREN);
    }

    @Test
    @Order(5)
    void aDeadPluginDoesNotBurnAJob() throws IOException {
        // The kubelet has only just reported these cards, so it will go on offering them for almost 10 s.
        use(Cards.GPUSHARE);
        plugin.dieAtNextCall();

        JsonNode job = api.post(JOBS, cards.job("patient", 12));
        plugin.awaitAllocatable(0);
        plugin.start();
        JsonNode status = awaitEnd(job);

        // One meets the dying plugin, one may be bound before that is reported, and one may try the node again.
        assertThat(status.path("failed").asInt(0)).isBetween(1, 3);
        assertThat(status.path("succeeded").asInt(0)).isEqualTo(12);
        // These did not all run at once, so any number may have had the same card.
        for (JsonNode pod : api.list(PODS + "?fieldSelector=status.phase=Succeeded")) {
            assertPrintTheirRecords(List.of(pod));
        }
    }

    @Test
    @Order(6)
    void anNvidiaSharePrintsTheRecordedCardAndItsMemory() throws IOException {
        onePod(Cards.NVIDIA);
    }

    @Test
    @Order(7)
    void deletionsInAnNvidiaBurstHarmNoOtherPod() throws IOException {
        burst(Cards.NVIDIA);
    }

    @Test
    @Order(8)
    void theKubeletRejectsNothingForItsTotalsAcrossARestart() throws IOException {
        use(Cards.NVIDIA);
        awaitTotals();
        // A real total would be 800 cores, and there is none for a priority.
        ObjectNode odd = cards.pod("odd", true);
        odd.withObject("/spec/containers/0/resources/limits")
                .put("nvidia.com/gpucores", "900")
                .put("nvidia.com/priority", "1");
        api.post(PODS, odd);
        assertPrintTheirRecords(awaitStart(List.of("odd")));

        node.restartKubelet(true);
        plugin.restart();
        onePod(Cards.NVIDIA);

        assertThat(api.list(PODS)).hasSize(2).map(Manifests::phase).containsOnly("Running");
        assertThat(totals()).containsOnly("1T");
    }

    @Test
    @Order(9)
    void totalsComeBackWhenTheKubeletHasLostItsCheckpoint() throws IOException {
        use(Cards.NVIDIA);
        awaitTotals();

        node.restartKubelet(false);
        // A kubelet that finds no checkpoint zeroes every extended resource, but 1.34 did not here, so the test does.
        setStatus(
                Stream.concat(Stream.of(Keys.NVIDIA), SHARE_RESOURCES.stream()).toList(), "0", Map.of());
        api.post(PODS, cards.pod("waiting", true));
        plugin.restart();

        assertPrintTheirRecords(awaitStart(List.of("waiting")));
        assertThat(totals()).containsOnly("1T");
    }

    @Test
    @Order(10)
    void sharesRunWithoutTheRightToAdvertiseTotals() throws IOException {
        use(Cards.NVIDIA);
        JsonNode rules = api.get(ROLE).path("rules");
        List<JsonNode> fewer = rules.valueStream()
                .filter(rule -> !rule.toString().contains("nodes/status"))
                .toList();
        assertThat(fewer).hasSize(rules.size() - 1);
        api.patch(ROLE, Map.of("rules", fewer));
        try {
            await("the right is gone").until(() -> !mayPatchStatus());
            Map<String, String> noMarks = new HashMap<>();
            noMarks.put(NodeMarks.KEY, null);
            NodeMarks.SCALE_DOWN_BLOCKS.forEach(key -> noMarks.put(key, null));
            setStatus(SHARE_RESOURCES, null, noMarks);

            onePod(Cards.NVIDIA);

            awaitScaleDownBlocked();
            assertThat(totals()).containsOnly("");
        } finally {
            api.patch(ROLE, Map.of("rules", rules));
        }
        awaitTotals();
    }

    @Test
    @Order(11)
    void anUninstallLeavesNoMarksAndAHeldPodDeletable() throws IOException {
        onePod(Cards.NVIDIA);
        awaitTotals();
        awaitScaleDownBlocked();
        // No kubelet will ever report on a pod there, so the hand-off cannot end.
        api.post("/api/v1/nodes", NodeFixture.biren("silent", 1).build());
        api.post(
                PODS,
                PodFixture.pod("held", Keys.BIREN, 1)
                        .spec("tolerations", List.of(Map.of("operator", "Exists")))
                        .build());
        JsonNode held = await("the pod is bound")
                .until(
                        () -> api.get(PODS + "/held"),
                        pod -> !Manifests.nodeName(pod).isEmpty());
        assertThat(Manifests.finalizers(held)).containsExactly(Keys.FINALIZER);

        node.helm("uninstall", "berth", "--namespace=berth");
        api.delete(PODS + "/held", Map.of("gracePeriodSeconds", 0));

        assertThat(totals()).containsOnly("");
        assertThat(api.get(RealNode.PATH).at("/metadata/annotations").propertyNames())
                .doesNotContain(NodeMarks.KEY)
                .doesNotContainAnyElementsOf(NodeMarks.SCALE_DOWN_BLOCKS);
        assertThat(api.list(PODS)).map(pod -> name(pod) + " " + phase(pod)).containsExactly("first Running");
    }

    /** The capacity and the allocatable amount of each share resource; empty text where there is none. */
    private List<String> totals() {
        JsonNode status = api.get(RealNode.PATH).path("status");
        return Stream.of("capacity", "allocatable")
                .flatMap(field -> SHARE_RESOURCES.stream()
                        .map(each -> status.path(field).path(each).asString("")))
                .toList();
    }

    /** A null removes the resources, or an annotation. */
    private void setStatus(List<String> resources, String amount, Map<String, String> annotations) {
        Map<String, String> amounts = new HashMap<>();
        resources.forEach(each -> amounts.put(each, amount));
        api.patch(
                RealNode.PATH + "/status",
                Map.of(
                        "metadata",
                        Map.of("annotations", annotations),
                        "status",
                        Map.of("capacity", amounts, "allocatable", amounts)));
    }

    private void awaitTotals() {
        await("the node has its totals")
                .untilAsserted(() -> assertThat(totals()).containsOnly("1T"));
    }

    private void awaitScaleDownBlocked() {
        await("scale-down is blocked")
                .untilAsserted(() -> assertThat(api.get(RealNode.PATH)
                                .at("/metadata/annotations")
                                .propertyNames())
                        .containsAll(NodeMarks.SCALE_DOWN_BLOCKS));
    }

    private boolean mayPatchStatus() {
        return api.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", """
                {"spec": {"user": "system:serviceaccount:berth:berth",
                  "resourceAttributes": {"verb": "patch", "resource": "nodes", "subresource": "status"}}}""")
                .at("/status/allowed")
                .asBoolean();
    }

    private void onePod(Cards wanted) throws IOException {
        use(wanted);

        api.post(PODS, cards.pod("first", true));

        assertPrintTheirRecords(awaitStart(List.of("first")));
    }

    /** As many pods as fill the cards. Every third is deleted with no grace as soon as it is seen bound. */
    private void burst(Cards wanted) throws IOException {
        use(wanted);
        Set<String> bound = ConcurrentHashMap.newKeySet();
        Set<String> deleted = ConcurrentHashMap.newKeySet();
        List<String> all = IntStream.range(0, BURST).mapToObj(i -> "burst-" + i).toList();

        try (var watch = node.client().pods().withoutField("spec.nodeName", "").inform(new ResourceEventHandler<>() {
            @Override
            public void onAdd(Pod pod) {
                String name = pod.getMetadata().getName();
                if (bound.add(name) && bound.size() % 3 == 0) {
                    api.delete(PODS + "/" + name, Map.of("gracePeriodSeconds", 0));
                    deleted.add(name);
                }
            }

            @Override
            public void onUpdate(Pod old, Pod pod) {}

            @Override
            public void onDelete(Pod pod, boolean finalStateUnknown) {}
        })) {
            all.forEach(name -> api.post(PODS, cards.pod(name, true)));
            await("every pod is bound")
                    .failFast(() -> assertThat(plugin.refusals()).as("refusals").isEmpty())
                    .untilAsserted(() -> {
                        assertThat(bound).containsAll(all);
                        assertThat(deleted).hasSize(BURST / 3);
                    });
        }

        List<String> kept = all.stream().filter(name -> !deleted.contains(name)).toList();
        assertPrintTheirRecords(awaitStart(kept));
        await("the deleted pods are gone, and the others can go")
                .untilAsserted(() -> assertThat(api.list(PODS))
                        .noneMatch(pod -> pod.path("metadata").has("finalizers"))
                        .map(Manifests::name)
                        .containsExactlyInAnyOrderElementsOf(kept));
    }

    /** Berth closes a node whose cards two plugins offer, so they take turns. */
    private void use(Cards wanted) throws IOException {
        if (cards != wanted) {
            if (plugin != null) {
                plugin.withdraw();
            }
            cards = wanted;
            plugin = wanted.startPlugin(node);
        }
        plugin.awaitAllocatable();
    }

    private void assertPrintTheirRecords(List<JsonNode> pods) {
        Map<String, String> recorded =
                pods.stream().collect(toMap(Manifests::name, pod -> cards.outputFor(annotation(pod, Keys.RECORD))));
        Map<String, String> printed = pods.stream().collect(toMap(Manifests::name, this::output));

        assertThat(printed).isEqualTo(recorded);
        assertThat(printed.values().stream().collect(groupingBy(line -> line, counting())))
                .allSatisfy((device, sharers) -> assertThat(sharers).isLessThanOrEqualTo(cards.podsPerDevice));
        assertThat(plugin.refusals()).isEmpty();
    }

    private String output(JsonNode pod) {
        if (phase(pod).equals("Failed")) {
            return pod.at("/status/message").asString("failed");
        }
        return await(name(pod) + " prints a line")
                .pollDelay(Duration.ZERO)
                .until(() -> node.client().pods().withName(name(pod)).getLog(), log -> log.endsWith("\n"))
                .strip();
    }

    private List<JsonNode> awaitStart(List<String> names) {
        return await(names + " start or fail")
                .until(
                        () -> api.list(PODS + "?fieldSelector=status.phase!=Pending").stream()
                                .filter(pod -> names.contains(name(pod)))
                                .toList(),
                        started -> started.size() == names.size());
    }

    /** The Job's last status. */
    private JsonNode awaitEnd(JsonNode job) {
        return await("the Job ends")
                .until(
                        () -> api.get(JOBS + "/" + name(job)).path("status"),
                        status -> status.path("conditions").findValuesAsString("type").stream()
                                .anyMatch(Set.of("Complete", "Failed")::contains));
    }

    private List<String> names() {
        return api.list(PODS).stream().map(Manifests::name).toList();
    }

    private ConditionFactory await(String what) {
        return Awaitility.await(what + " (see " + node.logs() + ")")
                .atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(300));
    }
}
