package io.gpuberth.device.hami;

import static io.gpuberth.device.hami.HamiFixtures.VENDORS;
import static io.gpuberth.device.hami.HamiFixtures.known;
import static io.gpuberth.device.hami.HamiFixtures.share;
import static io.gpuberth.device.hami.HamiFixtures.state;
import static io.gpuberth.testkit.Keys.BIND_PHASE;
import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.BIREN_ALLOCATED;
import static io.gpuberth.testkit.Keys.BIREN_HALF;
import static io.gpuberth.testkit.Keys.BOUND_NODE;
import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_ALLOCATED;
import static io.gpuberth.testkit.Keys.NVIDIA_CORES;
import static io.gpuberth.testkit.Keys.NVIDIA_MEMORY;
import static io.gpuberth.testkit.PodFixture.placedByHami;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.HandOff;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.DeviceLocator.LocatedDevices;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

class HamiHandOffTest {
    private static final NodeFixture NODE =
            HamiFixtures.nvidia(27, "a,10,999,100,T4,0,true:b,10,999,100,T4,0,true:m,7,999,100,A100,0,true,2,mig:");

    static Stream<Arguments> written() {
        return Stream.of(
                arguments(
                        "a share of two cards",
                        NODE,
                        share(2, 10).limit(NVIDIA_CORES, 30),
                        "vgpu",
                        "a,NVIDIA,10,30:b,NVIDIA,10,30:;"),
                arguments(
                        "a percentage is rounded down",
                        NODE,
                        pod("p", NVIDIA, 1).limit(HamiFixtures.PERCENT, 50),
                        "vgpu",
                        "a,NVIDIA,499,0:;"),
                arguments("a whole card", NODE, pod("p", NVIDIA, 1), "vgpu", "a,NVIDIA,999,100:;"),
                arguments(
                        "a list for each container, init containers first",
                        NODE,
                        share(1, 10)
                                .container("plain")
                                .initContainer("none")
                                .initContainer("i")
                                .limit(NVIDIA, 1)
                                .limit(NVIDIA_MEMORY, 20),
                        "vgpu",
                        ";a,NVIDIA,20,0:;a,NVIDIA,10,0:;;"),
                arguments(
                        "Hygon",
                        HamiFixtures.hygon(),
                        pod("p", HamiFixtures.DCU, 2),
                        "dcu",
                        "DCU-0,DCU,65520,100:DCU-1,DCU,32752,100:;"),
                arguments("Vastai", HamiFixtures.vastai("x"), pod("p", HamiFixtures.VA, 1), "Vastai", "0,Vastai,0,0:;"),
                arguments(
                        "Biren halves",
                        NodeFixture.biren("n", 1, 2),
                        pod("p", BIREN_HALF, 2).initContainer("i"),
                        "Biren",
                        ";card_0,Biren,0,0:card_1,Biren,0,0:;"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("written")
    void writesWhatThePluginReadsAndReadsItBack(
            String name, NodeFixture node, PodFixture pod, String key, String devices) {
        List<Grant> grants = ((Allocation) HamiFixtures.place(state(node), pod)).grants();

        Map<String, String> written =
                handOff(pod).annotations(known(pod).facts(), grants, "n", state(node), Instant.ofEpochSecond(77));

        assertThat(written)
                .isEqualTo(Map.of(
                        "hami.io/" + key + "-devices-allocated",
                        devices,
                        "hami.io/" + key + "-devices-to-allocate",
                        devices,
                        BOUND_NODE,
                        "n",
                        BIND_PHASE,
                        "allocating",
                        "hami.io/bind-time",
                        "77",
                        "hami.io/vgpu-time",
                        "77"));
        written.forEach(pod::annotate);
        assertThat(adopt(node, pod)).isEqualTo(grants);
    }

    static Stream<Arguments> followUps() {
        Map<String, String> none = Map.of();
        return Stream.of(
                arguments("Biren, not yet served", placedByHami("p", "n", "card_0"), none, none),
                arguments(
                        "Biren, served",
                        placedByHami("p", "n", "card_0").annotate(BIREN_ALLOCATED, ";"),
                        Map.of(BIND_PHASE, "success"),
                        none),
                arguments(
                        "Biren, failed",
                        placedByHami("p", "n", "card_0")
                                .annotate(BIREN_ALLOCATED, ";")
                                .annotate(BIND_PHASE, "failed"),
                        none,
                        none),
                arguments("NVIDIA gets the monitor's label", boundTo("n"), none, Map.of(BOUND_NODE, "n")),
                arguments("only once", boundTo("n").label(BOUND_NODE, "n"), none, none),
                arguments("a node name too long for a label", boundTo("n".repeat(64)), none, none),
                arguments("NVIDIA's own plugin", pod("p", NVIDIA, 1).spec("nodeName", "n"), none, none));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("followUps")
    void writesAfterwardsWhatABindingCannot(
            String name, PodFixture pod, Map<String, String> annotations, Map<String, String> labels) {
        PodFacts facts = known(pod).facts();

        assertThat(handOff(pod).followUp(facts))
                .isEqualTo(facts.patch().annotate(annotations).label(labels));
    }

    @Test
    void allVendorsShareOneLaneUntilTheKubeletReports() {
        NodeState biren = state(NodeFixture.biren("n", 1));
        ObjectNode served =
                placedByHami("p", "n", "card_0").annotate(BIREN_ALLOCATED, ";").build();
        Set<String> lanes = VENDORS.lanes(known(share(1, 10)).demand(), state(NODE));

        assertThat(VENDORS.occupiedLanes(VENDORS.pod(served), biren))
                .isNotEmpty()
                .isEqualTo(lanes)
                .isEqualTo(VENDORS.lanes(known(pod("q", BIREN, 1)).demand(), biren));
        served.putObject("status").put("startTime", Instant.EPOCH.toString());
        assertThat(VENDORS.occupiedLanes(VENDORS.pod(served), biren)).isEmpty();
    }

    private static PodFixture boundTo(String node) {
        return share(1, 10)
                .spec("nodeName", node)
                .annotate(NVIDIA_ALLOCATED, "a,NVIDIA,10,0:;")
                .annotate(BIND_PHASE, "allocating");
    }

    private static HamiHandOff handOff(PodFixture pod) {
        return (HamiHandOff)
                HandOff.of(VENDORS.of(known(pod).demand().needs().get(0).resource()));
    }

    private static List<Grant> adopt(NodeFixture node, PodFixture pod) {
        List<Need> needs = known(pod).demand().needs();
        LocatedDevices found = HandOff.locate(
                known(pod).facts(),
                VENDORS.of(needs.get(0).resource()),
                needs,
                state(node).pools(),
                state(node));
        assertThat(found.fault()).isEmpty();
        return found.grants();
    }
}
