package io.gpuberth.it;

import static io.gpuberth.testkit.Keys.GPU_MEM;
import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PreemptionIT {
    @RegisterExtension
    final Lab lab = Lab.withScheduler();

    /**
     * By the node's total, evicting one small pod would do. By cards, the fewest victims would be the guarded pod. Only
     * both small pods free a card and keep the budget.
     */
    @Test
    void freesOneCardWithinTheBudgetAndKeepsItForTheNominatedPod() {
        lab.needControllers();
        createUrgentClass();
        String budget = createBudget();
        lab.add(NodeFixture.gpushare("n", 3, 16));
        lab.run(placedByGpushare("guarded", "n", 0, 12).label("app", "guarded"));
        lab.run(placedByGpushare("small-1", "n", 1, 6));
        lab.run(placedByGpushare("small-2", "n", 1, 7));
        lab.run(placedByGpushare("peer", "n", 2, 12).spec("priorityClassName", "urgent"));
        lab.patiently("the budget counts its pod")
                .until(() -> lab.api().get(budget).at("/status/currentHealthy").asInt(0) == 1);
        lab.kubelets().stall("n");

        lab.submit(pod("urgent", GPU_MEM, 14).spec("priorityClassName", "urgent"));

        lab.patiently("the victims are terminating").untilAsserted(() -> {
            assertThat(lab.get("urgent").at("/status/nominatedNodeName").asString(""))
                    .isEqualTo("n");
            assertThat(lab.pods())
                    .filteredOn(pod -> pod.path("metadata").has("deletionTimestamp"))
                    .extracting(Manifests::name)
                    .containsOnly("small-1", "small-2");
        });
        // The node's total now has room for both pods, so only Berth can keep this one off the card.
        lab.deleteAtOnce("small-2");
        lab.refused(pod("intruder", GPU_MEM, 4).annotate("gpuberth.io/use-devices", "1"), "nominated");
        lab.patiently("the intruder stays out")
                .during(Duration.ofSeconds(2))
                .until(() -> Manifests.nodeName(lab.get("intruder")).isEmpty());

        lab.kubelets().resume("n");
        assertThat(lab.running("urgent")).containsOnly("1");
        assertThat(lab.pods()).extracting(Manifests::name).containsOnly("guarded", "peer", "urgent", "intruder");
    }

    /** The node's 20 slots look free to the scheduler, so it finds no victim and never asks. */
    @Test
    void berthItselfPreemptsForAWholeCardAndSparesTheGuardedPod() {
        lab.needControllers();
        createUrgentClass();
        String budget = createBudget();
        lab.add(NodeFixture.nvidia("n", 2, 16_000));
        lab.run(pod("guarded", Keys.NVIDIA, 1).label("app", "guarded"));
        Set<String> card = lab.run(pod("victim", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 3_000));
        lab.patiently("the budget counts its pod")
                .until(() -> lab.api().get(budget).at("/status/currentHealthy").asInt(0) == 1);

        assertThat(lab.run(pod("urgent", Keys.NVIDIA, 1).spec("priorityClassName", "urgent")))
                .isEqualTo(card);

        assertThat(lab.pods()).extracting(Manifests::name).containsOnly("guarded", "urgent");
        assertThat(lab.api().list(lab.path("events?fieldSelector=source=berth")))
                .extracting(event -> event.at("/involvedObject/name").asString() + " "
                        + event.path("reason").asString())
                .containsOnly("victim Preempted", "urgent Preempting");
    }

    @Test
    void aGroupPreemptsOnlyOnceThereIsRoomToWinForAllItsMembers() {
        createUrgentClass();
        lab.add(NodeFixture.nvidia("a", 1, 16_000), NodeFixture.nvidia("b", 1, 16_000));
        lab.run(pod("victim", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 3_000).onlyOn("a"));
        lab.run(pod("peer", Keys.NVIDIA, 1).spec("priorityClassName", "urgent"));
        List<String> members = List.of("member-0", "member-1");

        members.forEach(name -> lab.refused(
                pod(name, Keys.NVIDIA, 1)
                        .spec("priorityClassName", "urgent")
                        .annotate("gpuberth.io/group", "train")
                        .annotate("gpuberth.io/group-size", "2"),
                "Berth:"));
        lab.patiently("nobody is evicted for half a group")
                .during(Duration.ofSeconds(3))
                .until(() -> !lab.get("victim").path("metadata").has("deletionTimestamp"));

        lab.deleteAtOnce("peer");

        assertThat(members.stream().flatMap(name -> lab.running(name).stream()).distinct())
                .hasSize(2);
        assertThat(lab.pods()).extracting(Manifests::name).containsExactlyElementsOf(members);
    }

    @Test
    void aDryRunEvictsNobodyAndABudgetsRefusalIsAnAnswer() {
        lab.add(NodeFixture.gpushare("n", 1, 16));
        lab.run(placedByGpushare("plain", "n", 0, 4));
        lab.run(placedByGpushare("guarded", "n", 0, 4).label("app", "guarded"));
        createBudget();
        KubeClient client = lab.own(new KubeClient(lab.plane().kubeconfig(), null));

        assertThat(Stream.of("plain", "guarded")
                        .map(name -> client.evict(
                                        ObjectRef.pod(lab.namespace(), name),
                                        lab.get(name).at("/metadata/uid").asString(),
                                        true)
                                .join()))
                .containsExactly(true, false);
        assertThat(lab.pods()).hasSize(2).noneMatch(pod -> pod.path("metadata").has("deletionTimestamp"));
    }

    private void createUrgentClass() {
        lab.create(
                "/apis/scheduling.k8s.io/v1/priorityclasses",
                Map.of("metadata", Map.of("name", "urgent"), "value", 1000));
    }

    /** It allows no eviction of the only pod with the label app=guarded. */
    private String createBudget() {
        return lab.create("/apis/policy/v1/namespaces/" + lab.namespace() + "/poddisruptionbudgets", """
                {"metadata": {"name": "guard"}, "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "guarded"}}}}
                """);
    }
}
