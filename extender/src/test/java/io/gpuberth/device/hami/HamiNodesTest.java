package io.gpuberth.device.hami;

import static io.gpuberth.device.hami.HamiFixtures.json;
import static io.gpuberth.device.hami.HamiFixtures.nvidia;
import static io.gpuberth.device.hami.HamiFixtures.state;
import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.BIREN_REGISTER;
import static io.gpuberth.testkit.Keys.NVIDIA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Pool;
import io.gpuberth.testkit.NodeFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class HamiNodesTest {
    private static final String TWO_CARDS = "a,10,100,100,T4,0,true:b,10,100,100,T4,0,true:";

    private final List<String> faults = new ArrayList<>();

    static Stream<Arguments> open() {
        return Stream.of(
                arguments(
                        "JSON, sorted by index",
                        nvidia(
                                20,
                                "[{'id':'a','index':1,'count':10,'devmem':100,'devcore':200,'type':'T4','numa':1,'mode':'mps','health':true},"
                                        + "{'id':'b','count':10,'devmem':50,'devcore':100,'type':'A10','mode':'hami-core','health':true,'later':[1]}]"),
                        "b A10 hami-core numa0 10/50/100 OPEN; a T4 mps numa1 10/100/200 OPEN"),
                arguments(
                        "no health is unhealthy, no mode is the usual one",
                        nvidia(10, "[{'id':'a','count':10,'devmem':100,'devcore':100,'type':'T4'}]"),
                        "a T4 hami-core numa0 10/100/100 UNHEALTHY"),
                arguments(
                        "seven fields",
                        nvidia(10, "a,10,100,100,NVIDIA-Tesla T4,-1,true:"),
                        "a NVIDIA-Tesla T4 hami-core numa-1 10/100/100 OPEN"),
                arguments(
                        "nine fields",
                        nvidia(20, "a,10,100,100,T4,1,false,1,mps:b,10,100,100,T4,0,true,0,hami-core:"),
                        "b T4 hami-core numa0 10/100/100 OPEN; a T4 mps numa1 10/100/100 UNHEALTHY"),
                arguments("mig", nvidia(1, "a,7,100,100,A100,0,true,0,mig:"), "a A100 mig numa0 7/100/100 UNSUPPORTED"),
                arguments(
                        "one slot a card", nvidia(1, "a,1,100,100,T4,0,true:"), "a T4 hami-core numa0 1/100/100 OPEN"),
                arguments(
                        "a card without a size is not shared",
                        nvidia(10, "a,10,0,100,T4,0,true:"),
                        "a T4 hami-core numa0 1/0/100 OPEN"),
                arguments(
                        "a cordon",
                        nvidia(20, TWO_CARDS).annotate("hami.io/device-cordon", " b ,"),
                        "a T4 hami-core numa0 10/100/100 OPEN; b T4 hami-core numa0 10/100/100 CORDONED"),
                arguments(
                        "NVIDIA's own plugin",
                        NodeFixture.plain("n")
                                .resource(NVIDIA, 1)
                                .label("nvidia.com/gpu.product", "A10")
                                .label("nvidia.com/gpu.memory", "23028"),
                        "0 A10 whole numa0 1/23028/100 OPEN"),
                arguments(
                        "Hygon",
                        HamiFixtures.hygon(),
                        "DCU-0 DCU-K100_AI hami-core numa0 4/65520/100 OPEN; DCU-1 DCU-Z100L hami-core numa0 4/32752/100 OPEN"),
                arguments("Vastai", HamiFixtures.vastai("x"), "0 VA16  numa0 1/32768/0 OPEN"),
                arguments(
                        "Biren halves",
                        NodeFixture.biren("n", 1, 2),
                        "card_0 Biren166M  numa0 1/32512/0 OPEN; card_1 Biren166M  numa0 1/32512/0 OPEN"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("open")
    void readsDevices(String name, NodeFixture node, String devices) {
        Pool pool = only(node);

        assertThat(pool.devices().stream().map(HamiNodesTest::describe).collect(Collectors.joining("; ")))
                .isEqualTo(devices);
        assertThat(pool.closed()).isNull();
        assertThat(faults).isEmpty();
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [{                                        | malformed JSON
            [{'count':1}]                             | is not a device id
            [{'id':'a;b'}]                            | is not a device id
            [{'id':'a'},{'id':'a'}]                   | twice
            [{'id':'a','devmem':-1}]                  | devmem is
            [{'id':'a','count':'ten'}]                | count is
            [{'id':'a','count':'10'}]                 | count is
            [{'id':'a','count':''}]                   | count is
            [{'id':'a','devmem':1.5}]                 | devmem is
            [{'id':'a','devmem':true}]                | devmem is
            [{'id':'a','devcore':[1]}]                | devcore is
            [{'id':'a','index':4294967296}]           | index is
            [{'id':'a','health':'maybe'}]             | health is
            [null]                                    | is not a device id
            [7]                                       | an entry is not an object
            [] []                                     | malformed JSON
            a,10,100:                                 | is neither JSON nor a device of 7 or 9 fields
            a,10,much,100,T4,0,true:                  | devmem is
            """)
    void anUnreadableRegisterClosesThePoolAndIsReported(String register, String words) {
        assertThat(RefusalMessages.of(only(nvidia(10, register)).closed()))
                .isEqualTo("the node's annotation hami.io/node-nvidia-register cannot be read; see the node's Events");
        assertThat(faults)
                .singleElement()
                .asString()
                .startsWith("annotation hami.io/node-nvidia-register: ")
                .contains(words);
    }

    static Stream<Arguments> closed() {
        return Stream.of(
                arguments("the plugin has stopped", nvidia(0, TWO_CARDS), "advertises no nvidia.com/gpu", 0),
                arguments("an empty list", nvidia(10, "null"), "has not listed its nvidia.com/gpu devices", 0),
                arguments("a list left behind by HAMi's plugin", nvidia(2, TWO_CARDS), "remove that annotation", 1),
                arguments(
                        "Biren with no list",
                        NodeFixture.plain("n").resource(BIREN, 2),
                        "has not listed its birentech.com/gpu devices",
                        0),
                arguments(
                        "a Biren card is gone", NodeFixture.biren("n", 2).resource(BIREN, 1), "so one may be gone", 1),
                arguments(
                        "three parts",
                        NodeFixture.biren("n", 1).annotate(BIREN_REGISTER, NodeFixture.birenRegister(1, 3, 0)),
                        "cannot be read",
                        1),
                arguments(
                        "Kata",
                        NodeFixture.biren("n", 1)
                                .annotate(BIREN_REGISTER, json("[{'id':'/dev/vfio/7','count':1,'health':true}]")),
                        "Kata containers",
                        1));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("closed")
    void closesAPoolThatCannotBeTrusted(String name, NodeFixture node, String words, int reported) {
        assertThat(RefusalMessages.of(only(node).closed())).contains(words);
        assertThat(faults).hasSize(reported);
    }

    @Test
    void linksFollowTheOrderOfTheDevices() {
        Pool pool = only(nvidia(20, TWO_CARDS)
                .annotate(
                        "hami.io/node-nvidia-score",
                        json("[{'uuid':'b','score':{'a':20,'gone':5}},{'uuid':'a','score':{'b':10}}]")));

        assertThat(pool.links().scores()).containsExactly(List.of(0, 10), List.of(20, 0));
    }

    @Test
    void unreadableLinksLeaveThePoolOpen() {
        Pool pool = only(nvidia(20, TWO_CARDS).annotate("hami.io/node-nvidia-score", "{}"));

        assertThat(pool.closed()).isNull();
        assertThat(faults).containsExactly("annotation hami.io/node-nvidia-score: it is not a list; links are ignored");
    }

    private Pool only(NodeFixture node) {
        List<Pool> pools = state(node, faults).pools();
        assertThat(pools).hasSize(1);
        return pools.get(0);
    }

    private static String describe(Device device) {
        Load size = device.capacity();
        return "%s %s %s numa%d %d/%d/%d %s"
                .formatted(
                        device.id(),
                        device.type(),
                        device.mode(),
                        device.numa(),
                        size.slots(),
                        size.memory(),
                        size.cores(),
                        device.status());
    }
}
