package io.gpuberth.device.hami;

import static io.gpuberth.device.hami.HamiFixtures.VENDORS;
import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.BIREN_HALF;
import static io.gpuberth.testkit.Keys.BIREN_QUARTER;
import static io.gpuberth.testkit.Keys.BIREN_REGISTER;
import static io.gpuberth.testkit.NodeFixture.birenRegister;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.Hook.RecallHook;
import io.gpuberth.device.Hook.RecallHook.Recollection;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.Device;
import io.gpuberth.testkit.NodeFixture;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node with one whole card and one in halves, whose two plugin instances overwrite each other's list. */
class KeptInventoryTest {
    private static final String KEPT = "gpuberth.io/biren-inventory";

    private final NodeFixture node = NodeFixture.mixedBiren("n", 1, 1, 0);
    private Map<String, String> seen = Map.of();

    @Test
    void aResourceWaitsUntilItsListHasBeenSeen() {
        assertThat(observe()).isEqualTo("gpu [card_0]; 1-2-gpu closed");
        assertThat(publish(2, 1)).isEqualTo("gpu [card_0]; 1-2-gpu [card_1, card_2]");
        assertThat(publish(1, 0)).isEqualTo("gpu [card_0]; 1-2-gpu [card_1, card_2]");
    }

    @Test
    void aRestartLosesNothing() {
        seeBoth();
        seen = Map.of();

        assertThat(observe()).isEqualTo("gpu [card_0]; 1-2-gpu [card_1, card_2]");
    }

    @Test
    void aKeptListIsDroppedWhenCapacityDisagrees() {
        seeBoth();
        node.resource(BIREN, 2);

        assertThat(observe()).isEqualTo("gpu closed; 1-2-gpu [card_1, card_2]");
    }

    @Test
    void aListSeenBeforeItsCapacityIsKeptInMemory() {
        node.resource(BIREN_HALF, 0);
        seeBoth();
        publish(1, 0);
        node.resource(BIREN_HALF, 2);

        assertThat(observe()).isEqualTo("gpu [card_0]; 1-2-gpu [card_1, card_2]");
    }

    @Test
    void aNewSplitDropsListsThatShareItsIds() {
        seeBoth();
        node.resource(BIREN_QUARTER, 4);

        assertThat(publish(4, 1)).isEqualTo("gpu [card_0]; 1-2-gpu closed; 1-4-gpu [card_1, card_2, card_3, card_4]");
    }

    @Test
    void aNodeThatIsNoLongerMixedLosesTheAnnotation() {
        seeBoth();
        assertThat(facts().annotation(KEPT)).startsWith("{\"version\":1,");

        node.resource(BIREN, 0);
        assertThat(observe()).isEqualTo("1-2-gpu [card_1, card_2]");
        assertThat(facts().annotation(KEPT)).isEmpty();
    }

    /** Replicas of two releases would otherwise keep rewriting each other's text. */
    @Test
    void theListsAreKeptAsEveryReleaseWroteThem() {
        node.annotate(BIREN_REGISTER, """
                [{"id":"a","count":1,"devmem":9,"health":true,"custominfo":{"AIC":7,"other":[]},"later":1}]""");
        observe();
        node.annotate(BIREN_REGISTER, "[{\"id\":\"b\",\"count\":1},{\"id\":\"c\",\"count\":1,\"custominfo\":{}}]");
        observe();

        assertThat(facts().annotation(KEPT)).isEqualTo("""
                {"version":1,"lists":{"birentech.com/1-2-gpu":[\
                {"id":"b","index":0,"count":1,"devmem":0,"devcore":0,"type":"","numa":0,"mode":"","health":false},\
                {"id":"c","index":0,"count":1,"devmem":0,"devcore":0,"type":"","numa":0,"mode":"","health":false}],\
                "birentech.com/gpu":[\
                {"id":"a","index":0,"count":1,"devmem":9,"devcore":0,"type":"","numa":0,"mode":"","health":true,\
                "custominfo":{"AIC":"7"}}]}}""");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"{", "[]", "{\"version\":2,\"lists\":{\"birentech.com/1-2-gpu\":[{\"id\":\"x\",\"count\":2}]}}"})
    void anUnreadableAnnotationIsLearntAgain(String kept) {
        node.annotate(KEPT, kept);

        assertThat(observe()).isEqualTo("gpu [card_0]; 1-2-gpu closed");
        assertThat(publish(2, 1)).isEqualTo("gpu [card_0]; 1-2-gpu [card_1, card_2]");
    }

    private void seeBoth() {
        observe();
        publish(2, 1);
    }

    private String publish(int parts, int firstId) {
        node.annotate(BIREN_REGISTER, birenRegister(1, parts, firstId));
        return observe();
    }

    /** Does what a replica does with a node event, and describes the pools. */
    private String observe() {
        Recollection recalled =
                VENDORS.of(BIREN).hook(RecallHook.class).orElseThrow().recall(facts(), seen);
        seen = recalled.seen();
        recalled.annotations().forEach(node::annotate);
        return HamiFixtures.state(node).pools().stream()
                .map(pool -> pool.resource().replace("birentech.com/", "") + " "
                        + (pool.closed() != null
                                ? "closed"
                                : pool.devices().stream().map(Device::id).toList()))
                .collect(Collectors.joining("; "));
    }

    private NodeFacts facts() {
        return VENDORS.facts().node(node.build());
    }
}
