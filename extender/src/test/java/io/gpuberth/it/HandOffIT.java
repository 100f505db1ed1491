package io.gpuberth.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.PodFixture;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** Hand-offs that go wrong under the real scheduler, for the three plugins at once. */
class HandOffIT {
    private static final int PODS = 6;
    private static final int ALL_PODS = PODS * PluginUnderTest.values().length;

    @RegisterExtension
    final Lab lab = Lab.withScheduler();

    @Test
    void aBurstAtTheRealPaceSurvivesEveryThirdPodBeingDeletedJustAfterItsBind() {
        lab.kubelets().setRealPace(true);
        Set<String> doomed = new HashSet<>();
        for (PluginUnderTest plugin : PluginUnderTest.values()) {
            lab.add(plugin.node("n", PODS));
        }
        for (int i = 0; i < PODS; i++) {
            for (PluginUnderTest plugin : PluginUnderTest.values()) {
                lab.submit(plugin.pod(i));
                if (i % 3 == 1) {
                    doomed.add(plugin.named(i));
                }
            }
        }

        lab.patiently("the others run").untilAsserted(() -> {
            List<JsonNode> pods = lab.pods();
            pods.stream()
                    .filter(pod -> !Manifests.nodeName(pod).isEmpty())
                    .map(Manifests::name)
                    .filter(doomed::remove)
                    .forEach(lab::deleteAtOnce);
            assertThat(pods).map(Manifests::phase).hasSize(ALL_PODS * 2 / 3).containsOnly("Running");
            assertThat(pods).flatMap(Manifests::finalizers).isEmpty();
        });
    }

    @Test
    void aDeadPluginDoesNotBurnAJob() {
        lab.needControllers();
        for (PluginUnderTest plugin : PluginUnderTest.values()) {
            lab.kubelets().stopPlugins(plugin.named("dead"));
            lab.add(plugin.node("dead", PODS).label("preferred", "true"), plugin.node("sound", PODS));
        }

        for (PluginUnderTest plugin : PluginUnderTest.values()) {
            lab.create("/apis/batch/v1/namespaces/" + lab.namespace() + "/jobs", job(plugin));
        }

        // The Job controller waits 10 s before it replaces a pod.
        lab.patiently("each Job runs, but for the pod that found the plugin dead")
                .untilAsserted(() -> {
                    for (PluginUnderTest plugin : PluginUnderTest.values()) {
                        assertThat(phasesOn(plugin.named("dead"))).containsOnly("Failed");
                        assertThat(phasesOn(plugin.named("sound")))
                                .hasSizeGreaterThanOrEqualTo(PODS - 1)
                                .containsOnly("Running");
                    }
                });
        for (PluginUnderTest plugin : PluginUnderTest.values()) {
            assertThat(phasesOn(plugin.named("dead"))).hasSizeLessThanOrEqualTo(2);
            lab.kubelets().startPlugins(plugin.named("dead"));
            lab.submit(plugin.pod("later").onlyOn(plugin.named("dead")));
        }

        for (PluginUnderTest plugin : PluginUnderTest.values()) {
            assertThat(lab.running(plugin.named("later"))).hasSize(1);
        }
        lab.patiently("every Job is whole, and no pod is held").untilAsserted(() -> {
            List<JsonNode> pods = lab.pods();
            assertThat(pods).map(Manifests::phase).filteredOn("Running"::equals).hasSize(ALL_PODS + 3);
            assertThat(pods).flatMap(Manifests::finalizers).doesNotContain(Keys.FINALIZER);
        });
    }

    private List<String> phasesOn(String node) {
        return lab.api().list(lab.path("pods?fieldSelector=spec.nodeName=" + node)).stream()
                .map(Manifests::phase)
                .toList();
    }

    private static Map<String, Object> job(PluginUnderTest plugin) {
        Object preferred = Map.of("matchExpressions", List.of(Map.of("key", "preferred", "operator", "Exists")));
        PodFixture template = plugin.pod("job")
                .spec("restartPolicy", "Never")
                .spec(
                        "affinity",
                        Map.of(
                                "nodeAffinity",
                                Map.of(
                                        "preferredDuringSchedulingIgnoredDuringExecution",
                                        List.of(Map.of("weight", 100, "preference", preferred)))));
        return Map.of(
                "metadata", Map.of("name", plugin.named("job")),
                "spec",
                        Map.of(
                                "parallelism",
                                PODS,
                                "backoffLimit",
                                2,
                                "template",
                                Map.of("spec", template.build().path("spec"))));
    }
}
