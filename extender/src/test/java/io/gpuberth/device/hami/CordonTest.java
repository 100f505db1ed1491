package io.gpuberth.device.hami;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.Vendors;
import io.gpuberth.model.Device;
import io.gpuberth.model.NodeState;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class CordonTest {
    private static final String INDEXED = "a,1,9,100,T4,0,true,0,hami-core:b,1,9,100,T4,0,true,2,hami-core:";

    static Stream<Arguments> rows() {
        return Stream.of(
                arguments("the first card", HamiFixtures.nvidia(2, INDEXED), "0", "a", ""),
                arguments("an index and an id", HamiFixtures.nvidia(2, INDEXED), "2, a", "a b", ""),
                arguments("an index is no position", HamiFixtures.nvidia(2, INDEXED), "1", "", "1"),
                arguments("an id wins", HamiFixtures.nvidia(2, INDEXED.replace("b,", "0,")), "0", "0", ""),
                arguments("a list without indexes", HamiFixtures.hygon(), "0", "", "0"),
                arguments("a Biren card", NodeFixture.biren("n", 3), "1", "card_1", ""),
                arguments("every part of a split card", NodeFixture.biren("n", 2, 2), "1", "card_2 card_3", ""),
                arguments("Vastai", HamiFixtures.vastai("x", "y"), "1", "1", ""),
                arguments("the kubelet picks", NodeFixture.plain("n").resource(Keys.NVIDIA, 2), "0", "", "0"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("rows")
    void closesCardsByIndex(String name, NodeFixture node, String names, String closed, String unknown) {
        List<String> faults = new ArrayList<>();
        NodeState state = HamiFixtures.state(node.annotate(Vendors.CORDON, names), faults);
        assertThat(state.pools().get(0).devices().stream()
                        .filter(device -> device.status() == Device.Status.CORDONED)
                        .map(Device::id)
                        .collect(Collectors.joining(" ")))
                .isEqualTo(closed);
        assertThat(faults)
                .isEqualTo(
                        unknown.isEmpty()
                                ? List.of()
                                : List.of("annotation hami.io/device-cordon: \"" + unknown
                                        + "\" is not a device that can be closed on this node"));
    }
}
