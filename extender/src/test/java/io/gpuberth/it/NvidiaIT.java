package io.gpuberth.it;

import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_CORES;
import static io.gpuberth.testkit.Keys.NVIDIA_MEMORY;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.GivenDevice;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class NvidiaIT {
    @RegisterExtension
    final Lab lab = Lab.withScheduler();

    @Test
    void podsShareACardByMemoryAndCoresAndGetTheMonitorsLabel() {
        lab.add(NodeFixture.nvidia("n", 1, 24000));
        lab.run(share("a", 6000).limit(NVIDIA_CORES, 70));
        lab.run(pod("b", NVIDIA, 1).limit("nvidia.com/gpumem-percentage", 50));

        assertThat(Stream.of("a", "b"))
                .map(name -> lab.kubelets()
                        .given(lab.get(name))
                        .orElseThrow()
                        .get("main")
                        .get(0)
                        .amount())
                .containsExactly(new GivenDevice.Amount(1, 6000, 70), new GivenDevice.Amount(1, 12000, 0));
        lab.refused(share("memory", 6001), "memory");
        lab.refused(share("cores", 100).limit(NVIDIA_CORES, 31), "free cores");
        lab.patiently("both pods are labelled")
                .untilAsserted(() -> assertThat(
                                lab.api().list(lab.path("pods?labelSelector=" + Keys.BOUND_NODE + "=n")))
                        .extracting(Manifests::name)
                        .containsOnly("a", "b"));
    }

    @Test
    void podsJoinTheirPartnerAndKeepOffThoseThatTheyAvoid() {
        lab.add(NodeFixture.nvidia("n", 2, 24000));
        Set<String> model = lab.run(
                share("model", 1000).label("app", "model").annotate("gpuberth.io/device-anti-affinity", "app=batch"));

        assertThat(lab.run(share("batch", 20000).label("app", "batch"))).doesNotContainAnyElementsOf(model);
        assertThat(lab.run(share("helper", 1000).annotate("gpuberth.io/device-affinity", "app=model")))
                .isEqualTo(model);
        lab.refused(share("more", 5000).label("app", "batch"), "anti-affinity");
    }

    @Test
    void aJobOfFourPodsWithTwoCardsEachStartsWholeOnceAllFit() {
        lab.needControllers();
        lab.add(NodeFixture.nvidia("a", 4, 24000), NodeFixture.nvidia("b", 4, 24000));
        lab.run(share("blocker", 1000));
        JsonNode template = pod("member", NVIDIA, 2)
                .annotate("gpuberth.io/group-size", "4")
                .spec("restartPolicy", "Never")
                .build();
        lab.create(
                "/apis/batch/v1/namespaces/" + lab.namespace() + "/jobs",
                Map.of(
                        "metadata",
                        Map.of("name", "train"),
                        "spec",
                        Map.of(
                                "parallelism",
                                4,
                                "completions",
                                4,
                                "template",
                                Map.of("metadata", template.path("metadata"), "spec", template.path("spec")))));
        lab.patiently("all four are refused")
                .until(() -> lab.pods().stream()
                                .filter(pod ->
                                        pod.at("/status/conditions").toString().contains("starts whole"))
                                .count()
                        == 4);
        assertThat(lab.pods())
                .filteredOn(pod -> !Manifests.nodeName(pod).isEmpty())
                .hasSize(1);

        lab.deleteAtOnce("blocker");
        assertThat(lab.pods().stream()
                        .map(Manifests::name)
                        .filter(name -> name.startsWith("train"))
                        .flatMap(name -> lab.running(name).stream())
                        .distinct())
                .hasSize(8);
    }

    @Test
    void slotsFollowThePositionsOfInitAndAppContainers() {
        lab.add(NodeFixture.nvidia("n", 2, 24000));
        lab.run(pod("a").container("app")
                .limit(NVIDIA, 2)
                .limit(NVIDIA_MEMORY, 20000)
                .initContainer("plain")
                .initContainer("warm")
                .limit(NVIDIA, 1)
                .limit(NVIDIA_MEMORY, 22000));

        assertThat(lab.kubelets().given(lab.get("a")).orElseThrow()).containsOnlyKeys("warm", "app");
        assertThat(Manifests.annotation(lab.get("a"), Keys.BIND_PHASE)).isEqualTo("success");
        assertThat(Manifests.annotation(lab.node("n"), Keys.NODE_LOCK)).isEmpty();
    }

    @Test
    void anInitContainersShareIsStillThereWhenItRunsAgain() {
        lab.add(NodeFixture.nvidia("n", 1, 24000));
        lab.run(share("a", 1000).initContainer("warm").limit(NVIDIA, 1).limit(NVIDIA_MEMORY, 20000));

        lab.refused(share("too-large", 4001), "memory");
        lab.kubelets().killSandbox(lab.get("a"));

        assertThat(lab.run(share("rest", 4000))).containsOnly("GPU-n-0");
    }

    @Test
    void aPlainPodIsHandedAllTheCoresWithoutNamingThem() {
        lab.add(NodeFixture.nvidia("n", 1, 24000));
        lab.run(pod("plain", NVIDIA, 1));

        assertThat(lab.kubelets().given(lab.get("plain")).orElseThrow().get("main"))
                .extracting(GivenDevice::amount)
                .containsExactly(new GivenDevice.Amount(1, 24000, 100));
    }

    @Test
    void aRenamedReplicaIsBoundAndCharged() {
        String shared = "nvidia.com/gpu.shared";
        lab.create(
                lab.path("resourcequotas"),
                Map.of(
                        "metadata",
                        Map.of("name", "gpu"),
                        "spec",
                        Map.of("hard", Map.of("limits." + NVIDIA_CORES, "25"))));
        lab.add(NodeFixture.plain("n")
                .resource(shared, 4)
                .label(NVIDIA + ".sharing-strategy", "time-slicing")
                .label(NVIDIA + ".replicas", "4"));
        lab.run(pod("first", shared, 1));
        lab.refused(pod("second", shared, 1), "quota");
    }

    @Test
    void aQuotaIsExactUnderConcurrentBindsOnTwoReplicas() {
        var replicas =
                List.of(lab.berth(), lab.own(BerthProcess.launch(lab.plane().kubeconfig())));
        lab.create(
                lab.path("resourcequotas"),
                Map.of(
                        "metadata",
                        Map.of("name", "gpu"),
                        "spec",
                        Map.of("hard", Map.of("limits." + NVIDIA_MEMORY, "5000"))));
        IntStream.range(0, 3).forEach(i -> lab.add(NodeFixture.nvidia("n" + i, 1, 24000)));
        List<JsonNode> pods = IntStream.range(0, 12)
                .mapToObj(i -> lab.submit(share("p" + i, 1000).unscheduled()))
                .toList();
        JsonNode tooLarge = lab.probe(share("probe", 5001));
        for (BerthProcess replica : replicas) {
            replica.awaitReady();
            lab.patiently("the replica sees the nodes and the quota")
                    .until(() -> replica.fits(pods.get(0), "n2") && !replica.fits(tooLarge, "n2"));
        }

        List<CompletableFuture<String>> binds = IntStream.range(0, pods.size())
                .mapToObj(i -> replicas.get(i % 2).bind(pods.get(i), "n" + i % 3))
                .toList();

        assertThat(binds.stream().map(CompletableFuture::join).filter(refusal -> !refusal.isEmpty()))
                .hasSize(7)
                .allSatisfy(refusal -> assertThat(refusal).containsIgnoringCase("quota"));
        assertThat(lab.pods())
                .filteredOn(pod -> !Manifests.nodeName(pod).isEmpty())
                .hasSize(5)
                .allSatisfy(pod -> assertThat(lab.running(Manifests.name(pod))).hasSize(1));
        lab.refused(share("one-more", 1), "quota");
    }

    private static PodFixture share(String name, int mebibytes) {
        return pod(name, NVIDIA, 1).limit(NVIDIA_MEMORY, mebibytes);
    }
}
