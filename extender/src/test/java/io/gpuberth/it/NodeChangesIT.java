package io.gpuberth.it;

import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.GPU_MEM;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class NodeChangesIT {
    @RegisterExtension
    final Lab lab = Lab.withScheduler();

    @Test
    void aNodeReplacedUnderItsNameIsJudgedByItsNewCards() {
        lab.add(NodeFixture.gpushare("n", 4, 8));
        lab.refused(pod("large", GPU_MEM, 12), "must fit one card");

        lab.api().delete("/api/v1/nodes/n", "{}");
        lab.add(NodeFixture.gpushare("n", 2, 16));

        assertThat(lab.running("large")).hasSize(1);
        assertThat(Manifests.annotation(lab.get("large"), Keys.SHARE_CARD_SIZE)).isEqualTo("16");
        lab.refused(pod("pinned", GPU_MEM, 1).annotate("gpuberth.io/use-devices", "3"), "lists of ids");
    }

    @Test
    void aLostCardIsNotOfferedAndTheOthersKeepTheirPods() {
        lab.add(NodeFixture.biren("n", 4));
        lab.run(pod("a", BIREN, 1).annotate("gpuberth.io/use-devices", "card_0"));
        PodFixture pinned = pod("pinned", BIREN, 1).annotate("gpuberth.io/use-devices", "card_3");
        JsonNode probe = lab.probe(pinned);
        assertThat(lab.berth().fits(probe, "n")).isTrue();

        ObjectNode smaller = NodeFixture.biren("n", 3).build();
        lab.api().patch("/api/v1/nodes/n/status", smaller);

        lab.patiently("Berth sees the loss").until(() -> !lab.berth().fits(probe, "n"));
        lab.refused(pinned, "lists of ids");
        assertThat(lab.run(pod("b", BIREN, 2))).containsOnly("card_1", "card_2");
    }

    @Test
    void aPodThatOnlyBerthRefusesHasAPlaceholderUntilItsNodeArrives() {
        String namespace = lab.namespace() + "-scale-up";
        String placeholders = "/api/v1/namespaces/" + namespace + "/pods";
        lab.api()
                .post(
                        "/api/v1/namespaces",
                        Map.of(
                                "metadata",
                                Map.of(
                                        "name",
                                        namespace,
                                        "labels",
                                        Map.of("pod-security.kubernetes.io/enforce", "restricted"))));
        lab.own(BerthProcess.launch(lab.plane().kubeconfig(), "--scale-up-namespace=" + namespace));
        lab.add(NodeFixture.nvidia("n", 1, 16_000).label("node.kubernetes.io/instance-type", "big"));
        lab.run(pod("first", Keys.NVIDIA, 1));
        lab.refused(pod("second", Keys.NVIDIA, 1), "Berth: ");

        lab.patiently("a node is requested").untilAsserted(() -> {
            assertThat(lab.api().list(placeholders))
                    .extracting(pod -> pod.at("/status/conditions/0/reason").asString(""))
                    .containsExactly("Unschedulable");
            assertThat(lab.get("first").at("/metadata/labels").has("gpuberth.io/node-in-use"))
                    .isTrue();
            assertThat(lab.api().list(lab.path("events?fieldSelector=reason=NodeRequested")))
                    .hasSize(1);
        });

        lab.add(NodeFixture.nvidia("new", 1, 16_000));
        assertThat(lab.running("second")).containsExactly("GPU-new-0");
        lab.patiently("the request is withdrawn")
                .until(() -> lab.api().list(placeholders).isEmpty());
    }

    @ParameterizedTest
    @CsvSource({
        "nvidia, NVIDIA A10, nvidia.com/gpu, nvidia.com/gpumem",
        "dcu, DCU-Z100, hygon.com/dcunum, hygon.com/dcumem"
    })
    void aShareWakesWhenItsNodeArrivesOrComesBack(String vendor, String type, String count, String memory) {
        lab.api().post("/api/v1/nodes", NodeFixture.plain("cpu").build());
        lab.refused(pod("first", count, 1).limit(memory, 1000), "Insufficient " + count);

        lab.add(NodeFixture.plain("n")
                .resource(count, 4)
                .annotate("hami.io/node-" + vendor + "-register", """
            [{"id": "card-0", "count": 4, "devmem": 8000, "devcore": 100, "type": "%s", "health": true}]""".formatted(type)));
        awaitBinding("first");

        lab.deleteAtOnce("first");
        setTotals(Map.of(count, "0", memory, "0"));
        lab.refused(pod("second", count, 1).limit(memory, 1000), "Insufficient " + count);
        setTotals(Map.of(count, "4"));
        awaitBinding("second");
    }

    private void setTotals(Map<String, String> totals) {
        lab.api().patch("/api/v1/nodes/n/status", Map.of("status", Map.of("capacity", totals, "allocatable", totals)));
    }

    private void awaitBinding(String pod) {
        lab.patiently(pod + " is bound")
                .until(() -> Manifests.nodeName(lab.get(pod)).equals("n"));
    }
}
