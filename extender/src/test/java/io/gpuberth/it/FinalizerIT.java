package io.gpuberth.it;

import static io.gpuberth.it.PluginUnderTest.BIREN;
import static io.gpuberth.it.PluginUnderTest.GPUSHARE;
import static io.gpuberth.it.PluginUnderTest.NVIDIA;
import static io.gpuberth.testkit.Keys.FINALIZER;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.PodFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** The finalizer holds a pod across its hand-off, and no longer. The lab's replica is the only one. */
class FinalizerIT {
    private static final String THEIRS = "example.com/keep";
    /** Less than the 60 s after which a deleted pod is released whatever the state of its node. */
    private static final Duration SOON = Duration.ofSeconds(40);

    @RegisterExtension
    final Lab lab = Lab.withoutScheduler();

    @ParameterizedTest
    @EnumSource
    void aPodDeletedAtGraceZeroDuringItsHandOffHarmsNoOther(PluginUnderTest plugin) throws InterruptedException {
        String node = plugin.named("n");
        lab.add(plugin.node("n", 2));
        lab.kubelets().stall(node);
        JsonNode deleted = bind(plugin.pod("deleted"), node);
        lab.deleteAtOnce(Manifests.name(deleted));

        // A kubelet admits by creation time in whole seconds, and the deleted pod does its harm by going first.
        Thread.sleep(1_000);
        CompletableFuture<String> next = lab.berth().bind(lab.submit(plugin.pod("next")), node);
        lab.patiently("the next bind is under way")
                .until(() -> lab.get(plugin.named("next"))
                        .at("/metadata/annotations")
                        .has(Keys.INTENT));
        Thread.sleep(300);
        lab.kubelets().resume(node);

        assertThat(next.join()).isEmpty();
        assertThat(lab.running(plugin.named("next"))).hasSize(1);
        awaitGone(deleted);
        awaitFinalizers(plugin.named("next"));
    }

    @Test
    void aRestartedReplicaReleasesPodsThatRanFailedOrEndedWhileItWasDead() {
        lab.add(BIREN.node("runs", 1), NVIDIA.node("fails", 1), GPUSHARE.node("ends", 2), BIREN.node("deleted", 1));
        List<String> names =
                List.of(BIREN.named("runs"), NVIDIA.named("fails"), GPUSHARE.named("ends"), BIREN.named("deleted"));
        names.forEach(lab.kubelets()::stall);
        bind(BIREN.pod("runs"), BIREN.named("runs"));
        bind(NVIDIA.pod("fails"), NVIDIA.named("fails"));
        JsonNode ends = bind(GPUSHARE.pod("ends"), GPUSHARE.named("ends"));
        JsonNode deleted = bind(BIREN.pod("deleted"), BIREN.named("deleted"));

        lab.own(this::replaceDeadReplica);
        lab.berth().process().close();
        lab.kubelets().stopPlugins(NVIDIA.named("fails"));
        lab.deleteAtOnce(Manifests.name(deleted));
        names.forEach(lab.kubelets()::resume);
        lab.running(GPUSHARE.named("ends"));
        lab.kubelets().complete(ends);
        lab.patiently("the kubelets have reported")
                .untilAsserted(() -> assertThat(names)
                        .map(name -> Manifests.phase(lab.get(name)))
                        .containsExactly("Running", "Failed", "Succeeded", "Failed"));
        assertThat(lab.pods()).map(Manifests::finalizers).containsOnly(List.of(FINALIZER));
        replaceDeadReplica();

        awaitGone(deleted);
        names.subList(0, 3).forEach(this::awaitFinalizers);
    }

    @Test
    void aDeletedPodIsReleasedWhenItsNodeIsGone() {
        String node = BIREN.named("lost");
        lab.add(BIREN.node("lost", 1));
        lab.kubelets().stall(node);
        JsonNode pod = bind(BIREN.pod("a"), node);
        lab.deleteAtOnce(Manifests.name(pod));
        lab.patiently("the pod is held while its kubelet may yet admit it")
                .during(Duration.ofSeconds(1))
                .until(() -> lab.pods().size() == 1);

        lab.api().delete("/api/v1/nodes/" + node, "{}");

        awaitGone(pod);
    }

    @Test
    void sigtermReleasesWhatAStalledKubeletHasNotTakenUp() {
        lab.add(BIREN.node("stalled", 1), GPUSHARE.node("stalled", 2));
        lab.kubelets().stall(BIREN.named("stalled"));
        lab.kubelets().stall(GPUSHARE.named("stalled"));
        bind(BIREN.pod("waits"), BIREN.named("stalled"));
        lab.deleteAtOnce(Manifests.name(bind(GPUSHARE.pod("deleted"), GPUSHARE.named("stalled"))));
        assertThat(lab.pods()).map(Manifests::finalizers).containsExactly(List.of(FINALIZER), List.of(FINALIZER));

        lab.own(this::replaceDeadReplica);
        ChildProcess replica = lab.berth().process();
        replica.signal("TERM");
        lab.patiently("the replica exits").until(() -> !replica.isAlive());

        assertThat(lab.pods()).map(Manifests::name).containsExactly(BIREN.named("waits"));
        assertThat(Manifests.finalizers(lab.get(BIREN.named("waits")))).isEmpty();
    }

    @Test
    void othersFinalizersAreKeptThroughABindThatWorksAndOneThatFails() {
        String node = BIREN.named("n");
        lab.add(BIREN.node("n", 1));
        lab.own(() -> lab.pods()
                .forEach(pod -> lab.api().patch(Manifests.podPath(pod), "{\"metadata\": {\"finalizers\": null}}")));
        lab.kubelets().stall(node);

        JsonNode bound = bind(BIREN.pod("bound").finalizer(THEIRS), node);
        assertThat(Manifests.finalizers(bound)).containsExactlyInAnyOrder(THEIRS, FINALIZER);
        lab.kubelets().resume(node);
        awaitFinalizers(BIREN.named("bound"), THEIRS);

        assertThat(lab.berth()
                        .bind(lab.submit(BIREN.pod("refused").finalizer(THEIRS)), node)
                        .join())
                .isNotEmpty();
        awaitFinalizers(BIREN.named("refused"), THEIRS);
    }

    /** Returns the pod as its Binding left it. */
    private JsonNode bind(PodFixture fixture, String node) {
        JsonNode pod = lab.submit(fixture);
        assertThat(lab.berth().bind(pod, node).join()).isEmpty();
        return lab.get(Manifests.name(pod));
    }

    private void replaceDeadReplica() {
        if (!lab.berth().isReady()) {
            lab.berth().restart();
            lab.berth().awaitReady();
        }
    }

    private void awaitGone(JsonNode pod) {
        lab.patiently(Manifests.name(pod) + " is gone")
                .atMost(SOON)
                .until(() -> lab.api().find(Manifests.podPath(pod)).isEmpty());
    }

    private void awaitFinalizers(String pod, String... expected) {
        lab.patiently(pod + " is released")
                .atMost(SOON)
                .untilAsserted(
                        () -> assertThat(Manifests.finalizers(lab.get(pod))).containsExactly(expected));
    }
}
