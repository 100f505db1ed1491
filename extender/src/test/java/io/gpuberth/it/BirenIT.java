package io.gpuberth.it;

import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.BIREN_HALF;
import static io.gpuberth.testkit.Keys.BIREN_QUARTER;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BirenIT {
    private static final String USE = "birentech.com/use-gpuuuid";
    private static final String NOUSE = "birentech.com/nouse-gpuuuid";

    @RegisterExtension
    final Lab lab = Lab.withScheduler();

    @Test
    void wholeCardsAreHandedOverOneAtATimeAndLeaveNoLock() {
        lab.add(NodeFixture.biren("n", 4));
        lab.kubelets().setLag(Duration.ofMillis(300));
        lab.submit(pod("pair", BIREN, 2));
        lab.submit(pod("a", BIREN, 1));
        lab.submit(pod("b", BIREN, 1));

        assertThat(Stream.of("pair", "a", "b").flatMap(name -> lab.running(name).stream()))
                .containsExactlyInAnyOrder("card_0", "card_1", "card_2", "card_3");
        lab.patiently("every bind phase is success")
                .untilAsserted(() -> assertThat(lab.pods())
                        .extracting(pod -> Manifests.annotation(pod, Keys.BIND_PHASE))
                        .containsOnly("success"));
        assertThat(lab.pods()).allSatisfy(pod -> {
            assertThat(Manifests.annotation(pod, Keys.INTENT)).isEmpty();
            assertThat(Manifests.annotation(pod, Keys.RECORD)).contains(lab.running(Manifests.name(pod)));
        });
        assertThat(Manifests.annotation(lab.node("n"), Keys.NODE_LOCK)).isEmpty();
    }

    @Test
    void sviPartsComeFromNodesWithThatSplit() {
        lab.add(NodeFixture.biren("halves", 1, 2), NodeFixture.biren("quarters", 2, 4));

        assertThat(lab.run(pod("half", BIREN_HALF, 2))).containsOnly("card_0", "card_1");
        assertThat(lab.run(pod("quarter", BIREN_QUARTER, 1).annotate(USE, "card_6")))
                .containsOnly("card_6");
        assertThat(lab.run(pod("rest", BIREN_QUARTER, 7))).hasSize(7).doesNotContain("card_6");
    }

    @Test
    void aMixedNodeServesTheListThatWasOverwritten() {
        lab.add(NodeFixture.mixedBiren("n", 2, 1, 0));
        assertThat(lab.run(pod("first", BIREN, 1).annotate(USE, "card_1"))).containsOnly("card_1");
        lab.api().annotate("/api/v1/nodes/n", Map.of(Keys.BIREN_REGISTER, NodeFixture.birenRegister(1, 2, 2)));

        assertThat(lab.run(pod("halves", BIREN_HALF, 2))).containsOnly("card_2", "card_3");
        assertThat(lab.run(pod("second", BIREN, 1))).containsOnly("card_0");
    }

    @Test
    void podsChooseCardsByIdAndType() {
        lab.add(NodeFixture.biren("n", 4));

        assertThat(lab.run(
                        pod("by-id", BIREN, 1).annotate(USE, "card_3, card_0").annotate(NOUSE, "card_0")))
                .containsOnly("card_3");
        assertThat(lab.run(pod("own-key", BIREN, 1).annotate("gpuberth.io/use-devices", "card_2")))
                .containsOnly("card_2");
        lab.refused(pod("unknown-id", BIREN, 1).annotate(USE, "card_9"), "uuid");
        lab.refused(pod("other-type", BIREN, 1).annotate("birentech.com/nouse-biren", "Biren166M"), "type");
        assertThat(lab.run(pod("by-type", BIREN, 2).annotate("birentech.com/use-biren", "Biren166M")))
                .containsOnly("card_0", "card_1");
    }

    @Test
    void anInitContainersCardsAreReusedAndASidecarsAreNot() {
        lab.add(NodeFixture.biren("n", 3));
        lab.run(pod("a").container("app")
                .limit(BIREN, 2)
                .sidecar("sidecar")
                .limit(BIREN, 1)
                .initContainer("warm")
                .limit(BIREN, 2));

        var given = lab.kubelets().given(lab.get("a")).orElseThrow();
        assertThat(given).containsOnlyKeys("sidecar", "warm", "app");
        assertThat(given.get("app"))
                .hasSize(2)
                .containsExactlyInAnyOrderElementsOf(given.get("warm"))
                .doesNotContainAnyElementsOf(given.get("sidecar"));
    }

    @Test
    void aCordonedCardTakesNoNewPodUntilItIsOpened() {
        lab.add(NodeFixture.biren("n", 2).annotate("hami.io/device-cordon", "card_0"));

        assertThat(lab.run(pod("a", BIREN, 1))).containsOnly("card_1");
        lab.refused(pod("b", BIREN, 1).annotate(USE, "card_0"), "cordon");
        lab.api().annotate("/api/v1/nodes/n", Map.of("hami.io/device-cordon", ""));
        assertThat(lab.running("b")).containsOnly("card_0");
    }

    @Test
    void aMisspeltResourceGetsAnEventThatSaysWhatToWrite() {
        lab.add(NodeFixture.biren("n", 1));
        lab.submit(pod("a", "birentech.com/1-8-gpu", 1));
        lab.submit(pod("b", "birentech.com/gpus", 1));

        assertThat(lab.warning("a")).contains(BIREN_HALF, BIREN_QUARTER);
        assertThat(lab.warning("b")).contains("birentech.com/gpus").containsPattern(BIREN + "\\b");
    }
}
