package io.gpuberth.it;

import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.GPU_MEM;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Pods that Berth did not place, or whose record it cannot trust. */
class RecordsIT {
    private static final String UNLOCATED = "berth_unlocated_pods";

    @RegisterExtension
    final Lab lab = Lab.withScheduler();

    @Test
    void podsOfHamiAndOfTheGpushareExtenderAreAdopted() {
        lab.add(NodeFixture.biren("b", 2), NodeFixture.gpushare("g", 2, 16));
        lab.run(PodFixture.placedByHami("old-card", "b", "card_0"));
        lab.run(PodFixture.placedByGpushare("old-share", "g", 0, 10));

        assertThat(lab.run(pod("card", BIREN, 1))).containsOnly("card_1");
        assertThat(lab.run(pod("large", GPU_MEM, 16))).containsOnly("1");
        assertThat(lab.run(pod("small", GPU_MEM, 6))).containsOnly("0");
        assertThat(lab.berth().metric(UNLOCATED)).isZero();
    }

    @Test
    void aPodWithNoRecordIsReportedAndCountedOnEveryCard() {
        lab.add(NodeFixture.gpushare("n", 2, 16));
        lab.kubelets().exempt(lab.namespace(), "stray");
        lab.run(pod("stray", GPU_MEM, 10).spec("nodeName", "n"));

        assertThat(lab.warning("stray")).contains("record");
        assertThat(lab.berth().metric(UNLOCATED)).isOne();
        lab.refused(pod("unsafe", GPU_MEM, 7), "no readable record");
        assertThat(lab.run(pod("safe", GPU_MEM, 6))).hasSize(1);
        lab.deleteAtOnce("stray");
        assertThat(lab.running("unsafe")).hasSize(1);
    }

    @Test
    void aTamperedRecordFreesNothingAndAffectsNoOtherNode() {
        lab.add(NodeFixture.biren("n", 2), NodeFixture.biren("other", 1));
        lab.run(pod("owner", BIREN, 1).onlyOn("n").annotate("gpuberth.io/use-devices", "card_0"));
        String record = Manifests.annotation(lab.get("owner"), Keys.RECORD);

        lab.api().annotate(lab.path("pods/owner"), Map.of(Keys.RECORD, record.replace("card_0", "card_9")));

        assertThat(lab.warning("owner")).contains("card_9");
        assertThat(lab.berth().metric(UNLOCATED)).isOne();
        lab.refused(pod("rival", BIREN, 1).onlyOn("n").annotate("gpuberth.io/use-devices", "card_0"), "Berth: ");
        assertThat(lab.run(pod("elsewhere", BIREN, 1).onlyOn("other"))).containsOnly("card_0");
    }

    @Test
    void aManifestCopiedFromARunningPodGetsDevicesOfItsOwn() {
        lab.add(NodeFixture.biren("n", 2));
        Set<String> taken = lab.run(pod("original", BIREN, 1));
        PodFixture copy = pod("copy", BIREN, 1);
        lab.get("original")
                .at("/metadata/annotations")
                .forEachEntry((key, value) -> copy.annotate(key, value.asString()));

        assertThat(lab.run(copy)).hasSize(1).doesNotContainAnyElementsOf(taken);
    }
}
