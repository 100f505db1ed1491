package io.gpuberth.model.amd;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DcmPreflightTest {
    private static final Profile REST =
            new Profile("rest", List.of(new Profile.Entry(Nodes.CPX, 0)), List.of(), List.of());

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "rocm/dcm:v1.3.0,1,0",
        "rocm/dcm:1.4.1-rc1,1,0",
        "hub:5000/dcm:v1.3.1@sha256:12ab,1,0",
        "rocm/dcm:v1.5.0,0,0",
        "rocm/dcm:v1.10,0,0",
        "rocm/dcm:v2.0.0,0,0",
        "rocm/dcm:latest,0,1",
        "rocm/dcm:v0.0.1,0,1",
        "10.1.2.3:5000/dcm,0,1",
        "rocm/dcm@sha256:12ab,0,1"
    })
    void anOmittedCountDependsOnTheRelease(String image, int obstacles, int cautions) {
        List<DcmPod> pods = List.of(new DcmPod("ns/dcm", image, true, true));
        DcmPreflight preflight = DcmPreflight.of(pods, REST);
        assertThat(preflight.obstacles()).hasSize(obstacles).allMatch(text -> text.contains("omits numGPUsAssigned"));
        assertThat(preflight.cautions()).hasSize(cautions);
        assertThat(DcmPreflight.of(pods, Nodes.profile("cpx"))).isEqualTo(new DcmPreflight(List.of(), List.of()));
    }

    @Test
    void oneWorkingPodThatStaysIsNeeded() {
        DcmPod stopped = new DcmPod("ns/old", "", false, true);
        assertThat(obstacles()).singleElement().asString().contains("no pod of DCM");
        assertThat(obstacles(stopped)).singleElement().asString().contains("ns/old is not running");
        assertThat(obstacles(new DcmPod("ns/dcm", "", true, false)))
                .singleElement()
                .asString()
                .contains("does not tolerate");
        assertThat(obstacles(stopped, new DcmPod("ns/new", "", true, true))).isEmpty();
    }

    private static List<String> obstacles(DcmPod... pods) {
        return DcmPreflight.of(List.of(pods), Nodes.profile("cpx")).obstacles();
    }

    @Test
    void revertPrefersAProfileThatGivesItsCount() {
        Profile rest = new Profile("a", List.of(new Profile.Entry(Nodes.SPX, 0)), List.of(), List.of());
        Profile counted = new Profile("b", List.of(new Profile.Entry(Nodes.SPX, 8)), List.of(), List.of());
        AmdNode node = new AmdNode(
                "n",
                null,
                new AmdNode.Dcm("", null, AmdNode.Verdict.NONE),
                new AmdNode.Labeller(null, 0),
                Advertised.plain(64),
                false,
                null,
                null);
        assertThat(ProfileChoice.whole(List.of(rest, counted), node)).contains(counted);
    }
}
