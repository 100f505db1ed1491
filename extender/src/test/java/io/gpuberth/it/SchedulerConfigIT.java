package io.gpuberth.it;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.scheduler.extender.Verbs;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The files in scheduler-config/, with only Berth's address changed, under a real kube-scheduler. */
class SchedulerConfigIT {
    @RegisterExtension
    final Lab lab = Lab.withoutScheduler();

    static List<Path> files() throws IOException {
        try (Stream<Path> all = Files.list(Path.of("..", "scheduler-config"))) {
            return all.filter(file -> file.toString().endsWith(".yaml"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("files")
    void placesAPodOfEachVendor(Path file) {
        JsonNode config = YAMLMapper.shared().readTree(file);
        config.withObject("/extenders/0").put("urlPrefix", lab.berth().url());
        lab.own(lab.plane().startScheduler(config.toString()));
        String scheduler = config.at("/profiles/0/schedulerName").asString("default-scheduler");
        lab.add(NodeFixture.biren("b", 1), NodeFixture.gpushare("g", 1, 16), NodeFixture.nvidia("v", 1, 16000));

        assertThat(Stream.of(
                        pod("biren", Keys.BIREN, 1),
                        pod("gpushare", Keys.GPU_MEM, 4),
                        pod("nvidia", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 4000)))
                .flatMap(pod -> lab.run(pod.spec("schedulerName", scheduler)))
                .containsExactly("card_0", "0", "GPU-v-0");
    }

    /** Six nodes of four cards; four replicas take half a card each. */
    @ParameterizedTest(name = "--spread-over-nodes={0}, zones: {1}")
    @CsvSource({"false, false, 2", "false, true, 2", "true, false, 4"})
    void replicasAreSpreadOverZonesAndOverNodesOnlyOnRequest(boolean spread, boolean zones, int cardsTaken) {
        Map<String, String> app = Map.of("app", "model");
        JsonNode owner = lab.api()
                .get(lab.create(
                        "/apis/apps/v1/namespaces/" + lab.namespace() + "/replicasets",
                        Map.of(
                                "metadata",
                                Map.of("name", "model"),
                                "spec",
                                Map.of(
                                        "selector",
                                        Map.of("matchLabels", app),
                                        "template",
                                        Map.of(
                                                "metadata",
                                                Map.of("labels", app),
                                                "spec",
                                                pod("").build().path("spec"))))));
        for (String node : List.of("a1", "a2", "a3", "b1", "b2", "b3")) {
            NodeFixture fixture = NodeFixture.nvidia(node, 4, 16_000).label("kubernetes.io/hostname", node);
            lab.add(zones ? fixture.label("topology.kubernetes.io/zone", node.substring(0, 1)) : fixture);
        }
        lab.own(lab.plane()
                .startScheduler(BerthProcess.schedulerConfig(
                        lab.berth().url(), "--scheduler-name=berth", "--spread-over-nodes=" + spread)));

        Set<String> cards = new TreeSet<>();
        for (int i = 0; i < 4; i++) {
            ObjectNode replica = pod("model-" + i, Keys.NVIDIA, 1)
                    .limit(Keys.NVIDIA_MEMORY, 8_000)
                    .label("app", "model")
                    .spec("schedulerName", "berth")
                    .build();
            replica.withArray("/metadata/ownerReferences")
                    .addObject()
                    .put("apiVersion", "apps/v1")
                    .put("kind", "ReplicaSet")
                    .put("name", "model")
                    .put("uid", Manifests.uid(owner))
                    .put("controller", true);
            cards.addAll(lab.running(Manifests.name(lab.api().post(lab.path("pods"), replica))));
        }

        assertThat(cards).hasSize(cardsTaken);
        if (zones) {
            assertThat(lab.pods())
                    .map(pod -> Manifests.nodeName(pod).substring(0, 1))
                    .containsExactlyInAnyOrder("a", "a", "b", "b");
        }
    }

    /** Left to itself, the scheduler takes the GPU node, which is by far the emptier. */
    @Test
    void podsWithoutDevicesKeepOffIdleGpusAndArePlacedWhileBerthHangsOrIsDown() {
        lab.add(NodeFixture.nvidia("gpu", 4, 16_000).resource("cpu", 256));
        lab.api()
                .post(
                        "/api/v1/nodes",
                        NodeFixture.plain("cpu").resource("cpu", 128).build());
        BerthProcess berth =
                lab.own(BerthProcess.launch(lab.plane().kubeconfig())).awaitReady();
        JsonNode config = YAMLMapper.shared().readTree(BerthProcess.schedulerConfig(berth.url(), "--score-cpu-pods"));
        // A cold JVM on a busy machine may miss the usual timeout.
        berth.call(Verbs.PRIORITIZE_CPU_PODS, Map.of("Pod", lab.probe(pod("warm-up")), "NodeNames", List.of("gpu")))
                .join();
        config.withObject("/extenders/1").put("httpTimeout", "2s");
        lab.own(lab.plane().startScheduler(config.toString()));

        assertThat(nodeOf(pod("steered", "cpu", 32))).isEqualTo("cpu");
        assertThat(lab.run(pod("device", Keys.NVIDIA, 1))).hasSize(1);
        lab.patiently("the finalizer is off")
                .until(() -> !lab.get("device").path("metadata").has("finalizers"));

        berth.process().signal("STOP");
        assertThat(nodeOf(pod("while-hung", "cpu", 32))).isEqualTo("gpu");
        berth.close();
        assertThat(nodeOf(pod("while-down", "cpu", 32))).isEqualTo("gpu");
        assertThat(lab.api().list(lab.path("events?fieldSelector=reason=FailedScheduling")))
                .isEmpty();
    }

    private String nodeOf(PodFixture pod) {
        String name = Manifests.name(lab.submit(pod));
        lab.running(name);
        return Manifests.nodeName(lab.get(name));
    }
}
