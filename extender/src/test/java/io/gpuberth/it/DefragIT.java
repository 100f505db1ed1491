package io.gpuberth.it;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code berth defrag --apply}, {@code berth drain} and automatic moves, with a real scheduler and controller manager. */
class DefragIT {
    @RegisterExtension
    final Lab lab = Lab.withScheduler();

    @Test
    void aDeploymentsPodsAreGatheredAndAWidePodThenRuns() {
        scatter(3, 3);
        lab.refused(pod("wide", Keys.NVIDIA, 2), "Berth:");

        assertThat(berth("defrag", "--for", "wide", "--apply", "--yes"))
                .contains("[1/1] evicted", "is replaced by", "wide is on n");
        lab.running("wide");
        assertThat(replicas())
                .hasSize(3)
                .extracting(Manifests::nodeName)
                .doesNotContain(Manifests.nodeName(lab.get("wide")));

        assertThat(berth("defrag", "--apply", "--yes"))
                .contains("is replaced by")
                .doesNotContain("was planned");
        assertThat(replicas().stream().map(Manifests::nodeName).distinct()).hasSize(1);
        assertThat(berth("defrag", "--apply")).contains("finds no moves");
        assertThat(lab.api().list("/api/v1/nodes"))
                .noneMatch(node -> node.at("/metadata/annotations").has(RoomPlan.KEY));
    }

    /** The scheduler calls another replica, which has the setting off. */
    @Test
    void aReplicaMovesAMarkedPodByItselfForOneThatHasWaited() {
        scatter(2, 2);
        lab.refused(pod("wide", Keys.NVIDIA, 2), "Berth:");
        String marked = Manifests.name(replicas().get(0));
        String unmarked = Manifests.name(replicas().get(1));
        String vacated = Manifests.nodeName(lab.get(marked));
        lab.plane().kubectl("annotate", "-n", lab.namespace(), "pod", marked, "gpuberth.io/movable=true");

        lab.own(BerthProcess.launch(lab.plane().kubeconfig(), "--automatic-defrag=true", "--defrag-after=1s"))
                .awaitReady()
                .filter(lab.get("wide"), "n0", "n1");

        assertThat(lab.running("wide")).hasSize(2);
        assertThat(Manifests.nodeName(lab.get("wide"))).isEqualTo(vacated);
        replicas().forEach(pod -> lab.running(Manifests.name(pod)));
        assertThat(replicas())
                .extracting(Manifests::name)
                .hasSize(2)
                .contains(unmarked)
                .doesNotContain(marked);
    }

    @Test
    void aDrainedCardIsClosedAndEmptiedAndCanBeOpenedAgain() {
        scatter(1, 1);
        String card = lab.running(Manifests.name(replicas().get(0))).iterator().next();

        assertThat(berth("drain", "n0", card, "--yes")).contains("No pod is left on the devices.");
        assertThat(lab.running(Manifests.name(replicas().get(0)))).hasSize(1).doesNotContain(card);
        lab.refused(pod("next", Keys.NVIDIA, 1).annotate("gpuberth.io/use-devices", card), "closed");

        berth("drain", "--undo", "n0", card);
        assertThat(lab.running("next")).containsExactly(card);
    }

    @Test
    void aStoppedRunTakesBackTheMovesThatHaveNotBegunAndTheNextRunMakesThem(@TempDir Path folder) {
        scatter(1, 2);
        lab.add(NodeFixture.nvidia("target", 2, 16_000));
        lab.run(pod("stays", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 1_000).onlyOn("target"));
        lab.refused(pod("wide", Keys.NVIDIA, 2), "Berth:");
        String[] apply = {"defrag", "--for", "wide", "--apply", "--yes"};

        lab.kubelets().stall("n0");
        ChildProcess first =
                lab.own(ChildProcess.start(BerthProcess.command(inLab(apply)), folder.resolve("defrag.log")));
        lab.patiently("the first pod is evicted")
                .failFast(first::requireAlive)
                .until(() -> first.log().contains("[1/2] evicted"));
        first.signal("TERM");
        lab.patiently("the command ends").until(() -> !first.isAlive());
        assertThat(first.log()).contains("stopped").doesNotContain("Exception");

        lab.kubelets().resume("n0");
        lab.patiently("the move that had begun ends")
                .until(() -> !lab.node("n0").at("/metadata/annotations").has(RoomPlan.KEY));
        assertThat(replicas()).extracting(Manifests::nodeName).containsExactlyInAnyOrder("n0", "target");

        assertThat(berth(apply)).contains("[1/1] evicted", "wide is on n0");
    }

    /** The pods ask to be spread, so that only the plan can bring their replacements together. */
    private void scatter(int nodes, int replicas) {
        lab.needControllers();
        IntStream.range(0, nodes).forEach(i -> lab.add(NodeFixture.nvidia("n" + i, 2, 16_000)));
        ObjectNode template = pod("web", Keys.NVIDIA, 1)
                .limit(Keys.NVIDIA_MEMORY, 6_000)
                .label("app", "web")
                .annotate("hami.io/node-scheduler-policy", "spread")
                .build();
        template.withObjectProperty("metadata").remove("name");
        String apps = "/apis/apps/v1/namespaces/" + lab.namespace();
        // No garbage collector runs here.
        lab.own(() -> lab.api().delete(apps + "/replicasets", "{}"));
        lab.create(
                apps + "/deployments",
                Map.of(
                        "metadata",
                        Map.of("name", "web"),
                        "spec",
                        Map.of(
                                "replicas",
                                replicas,
                                "selector",
                                Map.of("matchLabels", Map.of("app", "web")),
                                "template",
                                Map.of("metadata", template.path("metadata"), "spec", template.path("spec")))));
        lab.patiently("the replicas run")
                .until(() -> replicas().stream()
                                .filter(pod -> Manifests.phase(pod).equals("Running"))
                                .count()
                        == replicas);
        assertThat(replicas().stream().map(Manifests::nodeName).distinct()).hasSize(nodes);
    }

    private List<JsonNode> replicas() {
        return lab.api().list(lab.path("pods?labelSelector=app=web"));
    }

    private String berth(String... arguments) {
        return BerthProcess.run(inLab(arguments));
    }

    private String[] inLab(String... arguments) {
        return Stream.concat(
                        Stream.of(arguments),
                        Stream.of(
                                "-n",
                                lab.namespace(),
                                "--kubeconfig",
                                lab.plane().kubeconfig().toString()))
                .toArray(String[]::new);
    }
}
