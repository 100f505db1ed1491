package io.gpuberth.scheduler.cache;

import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.BIREN_ALLOCATED;
import static io.gpuberth.testkit.Keys.BIREN_HALF;
import static io.gpuberth.testkit.Keys.GPU_MEM;
import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_ALLOCATED;
import static io.gpuberth.testkit.Keys.NVIDIA_MEMORY;
import static io.gpuberth.testkit.Keys.NVIDIA_TO_ALLOCATE;
import static io.gpuberth.testkit.Keys.RECORD;
import static io.gpuberth.testkit.Keys.SHARE_AMOUNT;
import static io.gpuberth.testkit.Keys.SHARE_CARD;
import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.placedByHami;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Load;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StillCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

/** A charge reads "device memory/cores"; the device * stands for every one. */
class BoundPodTest {
    private static final Vendors VENDORS = new StillCluster().cache().vendors();
    private static final String MANAGED = "scheduler.framework.gpushare.allocation";
    private static final NodeFixture CARDS = NodeFixture.plain("n")
            .resource(NVIDIA, 37)
            .annotate(
                    Keys.NVIDIA_REGISTER,
                    "a,10,999,100,T4,0,true:b,10,999,100,T4,0,true:c,10,999,100,T4,0,true:m,7,999,100,A100,0,true,3,mig:");
    private static final NodeFixture SHARED = NodeFixture.gpushare("n", 3, 16);

    static Stream<Arguments> slots() {
        PodFixture oldInit = share(1, 10).initContainer("i").limit(NVIDIA, 1).limit(NVIDIA_MEMORY, 20);
        return Stream.of(
                row("a slot for each container", share(1, 10).initContainer("i"), ";b,NVIDIA,10,0:;", "b 10/0", ""),
                row("app containers only", share(1, 10).initContainer("i"), "b,NVIDIA,10,0:;", "b 10/0", ""),
                row("a blank device", share(1, 10).container("c"), "b,NVIDIA,10,0:;,,0,0:;", "b 10/0", ""),
                row("more cores by default", share(1, 10), "a,NVIDIA,10,25:;", "a 10/25", ""),
                row("less than a whole card", pod("p", NVIDIA, 1), "a,NVIDIA,1,1:;", "a 999/100", ""),
                row("a MIG instance", share(1, 10), "m[1-0],NVIDIA,500,0:;", "m 500/0", ""),
                row("a memory factor", share(1, 10), "a,NVIDIA,100,0:;", "a 100/0", "10 of memory, not 100"),
                row("less than the limit", share(1, 10), "a,NVIDIA,5,0:;", "a 10/0", "10 of memory, not 5"),
                row("more than the card", share(1, 10), "a,NVIDIA,5000,300:;", "a 999/100", "not 5000"),
                row("a limit above the card", share(1, 5000), "a,NVIDIA,5000,0:;", "a 999/0", ""),
                row("0 MiB is no limit", share(1, 10), "a,NVIDIA,0,0:;", "a 999/0", "not the whole card"),
                row("an unreadable size", share(1, 10), "a,NVIDIA,-5,0:;", "a 999/0", "is not id,type"),
                row("an id alone", share(1, 10), "a:;", "a 999/100", "is not id,type"),
                row("garbage", share(1, 10), "?", "* 10/0", "is not id,type"),
                row("garbage beside an entry", share(2, 10), "a,NVIDIA,10,0:?:;", "a 10/0, * 10/0", "is not id,type"),
                row("a missing entry", share(2, 10), "a,NVIDIA,40,0:;", "a 40/0, * 40/0", "not 40"),
                row("one card twice", share(2, 10), "a,NVIDIA,10,0:a,NVIDIA,10,0:;", "a 10/0, * 10/0", "name 1"),
                row("an extra entry", share(1, 10), "a,NVIDIA,10,0:b,NVIDIA,10,0:;", "a 10/0, b 10/0", "name 2"),
                row("an extra slot", share(1, 10), "a,NVIDIA,10,0:;b,NVIDIA,10,0:;", "a 10/0, b 10/0", "name 2"),
                row("a missing slot", two(), ";b,NVIDIA,20,0:;", "b 20/0, * 10/0", "name 0"),
                row("a slot of either container", two(), "b,NVIDIA,20,0:;", "b 20/0, * 30/0", "name 0"),
                row(
                        "a slot of no container",
                        two(),
                        "a,NVIDIA,10,0:;a,NVIDIA,20,0:;c,NVIDIA,7,0:;",
                        "a 30/0, c 7/0",
                        "for no container"),
                row("no slot for an init container", oldInit, "b,NVIDIA,10,0:;", "b 10/0, * 20/0", "name 0"),
                row("a card that has gone", share(1, 10), "z,NVIDIA,10,0:;", "", "no device \"z\""),
                row("one of two has gone", share(2, 10), "z,NVIDIA,10,0:b,NVIDIA,10,0:;", "b 10/0", "no device"),
                row(
                        "the plugin is halfway",
                        two().annotate(NVIDIA_TO_ALLOCATE, ";b,NVIDIA,20,0:;"),
                        "a,NVIDIA,10,0:;b,NVIDIA,20,0:;",
                        "a 10/0, b 20/0",
                        ""),
                row(
                        "the plugin's two keys differ",
                        share(1, 10).annotate(NVIDIA_TO_ALLOCATE, "b,NVIDIA,10,0:;"),
                        "a,NVIDIA,10,0:;",
                        "a 10/0, b 10/0",
                        "name different devices"),
                row("nothing", share(1, 10), "", "* 10/0", "it has no record"));
    }

    static Stream<Arguments> records() {
        String onA = "a,NVIDIA,10,0:;";
        return Stream.of(
                row("both agree", recorded(entry("main", "a", 10)), onA, "a 10/0", ""),
                row("the record alone", recorded(entry("main", "a", 10)), "", "a 10/0", ""),
                row("two cards", recorded(entry("main", "b", 10)), onA, "a 10/0, b 10/0", "name different"),
                row("the record is larger", recorded(entry("main", "a", 50)), onA, "a 50/0", "not 50"),
                row("the plugin's is larger", recorded(entry("main", "a", 10)), "a,NVIDIA,60,0:;", "a 60/0", "not 60"),
                row("the record is edited", recorded(entry("main", "z", 10)), onA, "a 10/0", "no device \"z\""),
                row("the plugin's is edited", recorded(entry("main", "a", 10)), "z,NVIDIA,10,0:;", "a 10/0", "\"z\""),
                row("both are edited", recorded(entry("main", "y", 10)), "z,NVIDIA,10,0:;", "* 10/0", "\"y\""),
                row("both name a lost card", recorded(entry("main", "z", 10)), "z,NVIDIA,10,0:;", "", "\"z\""),
                row("a broken record", share(1, 10).annotate(RECORD, "{"), onA, "a 10/0", "malformed JSON"),
                row("and no such card", share(1, 10).annotate(RECORD, "{"), "z,NVIDIA,10,0:;", "* 10/0", "malformed"),
                row("an empty record", recorded(""), onA, "a 10/0", "name 0"),
                row("one bad entry", recorded("7," + entry("main", "a", 10)), "", "a 10/0", "has no id"),
                row("one bad size", recorded(entry("main", "a", -1)), "", "a 999/0", "memory is"),
                row("another container", recorded(entry("x", "b", 10)), "", "b 10/0, * 10/0", "for no container"),
                row(
                        "another pod's record",
                        share(1, 10).annotate(RECORD, "{\"version\":1,\"uid\":\"other\"}"),
                        onA,
                        "a 10/0",
                        "another pod"));
    }

    static Stream<Arguments> otherVendors() {
        NodeFixture biren = NodeFixture.biren("n", 2);
        NodeFixture hygon = NodeFixture.plain("n")
                .resource("hygon.com/dcunum", 8)
                .annotate("hami.io/node-dcu-register", "a,4,900,100,Z100,0,true:b,4,900,100,Z100,0,true:");
        return Stream.of(
                arguments(
                        "Biren erases the other key",
                        biren,
                        placedByHami("p", "n", "card_1").annotate(BIREN_ALLOCATED, ";"),
                        "card_1 65024/0",
                        ""),
                arguments("a Biren card has gone", biren, placedByHami("p", "n", "card_2"), "", "no device"),
                arguments(
                        "a Biren id is now a half",
                        NodeFixture.biren("n", 1, 2),
                        placedByHami("p", "n", "card_1"),
                        "card_1 32512/0",
                        "for " + BIREN),
                arguments(
                        "the node's list is missing",
                        NodeFixture.biren("n", 1).resource(BIREN_HALF, 2),
                        placedByHami("p", "n", "card_0")
                                .container("c")
                                .limit(BIREN_HALF, 1)
                                .annotate(BIREN_ALLOCATED, ";;")
                                .annotate(Keys.BIREN_TO_ALLOCATE, "card_0,Biren,0,0:;card_1,Biren,0,0:;"),
                        "card_0 65024/0",
                        ""),
                arguments(
                        "Hygon gave a share of two cards whole",
                        hygon,
                        pod("p", "hygon.com/dcunum", 2)
                                .limit("hygon.com/dcumem", 10)
                                .limit("hygon.com/dcucores", 10)
                                .annotate("hami.io/dcu-devices-allocated", "a,DCU,10,10:b,DCU,10,10:;"),
                        "a 900/100, b 900/100",
                        ""),
                arguments("gpushare", SHARED, placedByGpushare("p", "n", 1, 4), "1 4/0", ""),
                arguments(
                        "a larger amount",
                        SHARED,
                        placedByGpushare("p", "n", 1, 4).annotate(SHARE_AMOUNT, "9"),
                        "1 9/0",
                        "not 9"),
                arguments("beyond the last card", SHARED, placedByGpushare("p", "n", 3, 4), "2 4/0", "no device"),
                arguments(
                        "no index",
                        SHARED,
                        placedByGpushare("p", "n", 1, 4).annotate(SHARE_CARD, "-1"),
                        "* 4/0",
                        "not a card index"),
                arguments("the only card", NodeFixture.gpushare("n", 1, 16), pod("p", GPU_MEM, 4), "0 4/0", ""),
                arguments("managed", SHARED, managed("{'0':{'1':4,'2':4}}"), "1 4/0, 2 4/0", ""),
                arguments("managed, more", SHARED, managed("{'0':{'1':4,'2':6}}"), "1 4/0, 2 6/0", "not 10"),
                arguments("managed, less", SHARED, managed("{'0':{'1':4,'2':1}}"), "1 8/0, 2 8/0", "not 5"),
                arguments("managed, a bad index", SHARED, managed("{'0':{'1':4,'x':4}}"), "1 4/0, * 8/0", "index"),
                arguments("managed, broken", SHARED, managed("{"), "* 8/0", "malformed"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource({"slots", "records", "otherVendors"})
    void chargesWhatIsKnown(String name, NodeFixture node, PodFixture pod, String charge, String oddity) {
        NodeState idle = idle(node);

        BoundPod boundPod = tenant(pod, idle);

        assertThat(describe(boundPod.addTo(idle))).isEqualTo(charge);
        assertThat(boundPod.fault()).contains(oddity).matches(fault -> fault.isEmpty() == oddity.isEmpty());
    }

    @Test
    void noEditOfOneAnnotationFreesRoom() {
        String record = record(entry("main", "a", 10) + "," + entry("second", "b", 20));
        String slots = "a,NVIDIA,10,0:;b,NVIDIA,20,0:;";
        NodeState idle = idle(CARDS);
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 2_000; i++) {
            PodFixture pod = two().annotate(RECORD, i % 2 == 0 ? edited(record, random) : record)
                    .annotate(NVIDIA_ALLOCATED, i % 2 == 0 ? slots : edited(slots, random));

            List<Load> loads = tenant(pod, idle).addTo(idle).pools().get(0).loads();

            assertThat(loads.get(0).memory()).as("%s", pod.build()).isGreaterThanOrEqualTo(10);
            assertThat(loads.get(1).memory()).as("%s", pod.build()).isGreaterThanOrEqualTo(20);
        }
    }

    @Test
    void anInitContainersShareStaysChargedWhileThePodRuns() {
        StillCluster cluster = new StillCluster().node(NodeFixture.nvidia("n", 1, 16000));
        PodFixture warm = share(1, 1000)
                .initContainer("warm")
                .limit(NVIDIA, 1)
                .limit(NVIDIA_MEMORY, 15000)
                .spec("nodeName", "n")
                .annotate(NVIDIA_ALLOCATED, "GPU-n-0,NVIDIA,15000,0:;GPU-n-0,NVIDIA,1000,0:;");

        cluster.pod("other", warm, "Running");

        assertThat(cluster.refusal("team", share(1, 1001), "n")).contains("not enough free memory");
        assertThat(cluster.refusal("team", share(1, 1000), "n")).isEmpty();
    }

    @Test
    void aPodOnALostCardStillCountsAgainstItsQuota() {
        StillCluster cluster = new StillCluster()
                .node(NodeFixture.nvidia("n", 1, 16000))
                .quota("team", "q", "hard: {limits.nvidia.com/gpumem: 5000}");
        PodFixture lost = pod("lost", NVIDIA, 1).spec("nodeName", "n");

        cluster.pod("team", lost.annotate(NVIDIA_ALLOCATED, "GPU-n-1,NVIDIA,4000,100:;"), "Running");

        assertThat(cluster.refusal("team", share(1, 1001), "n")).contains("quota");
        assertThat(cluster.refusal("other", pod("p", NVIDIA, 1), "n")).isEmpty();
    }

    private static Arguments row(String name, PodFixture pod, String slots, String charge, String oddity) {
        return arguments(name, CARDS, pod.annotate(NVIDIA_ALLOCATED, slots), charge, oddity);
    }

    private static PodFixture share(int cards, int memory) {
        return pod("p", NVIDIA, cards).limit(NVIDIA_MEMORY, memory);
    }

    private static PodFixture two() {
        return share(1, 10).container("second").limit(NVIDIA, 1).limit(NVIDIA_MEMORY, 20);
    }

    private static PodFixture managed(String allocation) {
        return pod("p", GPU_MEM, 8).annotate(MANAGED, allocation.replace('\'', '"'));
    }

    private static PodFixture recorded(String entries) {
        return share(1, 10).annotate(RECORD, record(entries));
    }

    private static String record(String entries) {
        return "{\"version\":1,\"uid\":\"u\",\"devices\":[" + entries + "]}";
    }

    private static String entry(String container, String id, int memory) {
        return Json.object()
                .put("container", container)
                .put("resource", NVIDIA)
                .put("id", id)
                .put("memory", memory)
                .toString();
    }

    private static String edited(String text, SplittableRandom random) {
        List<String> pieces = List.of("", "0", "c", "z", "-", ";", ":", ",", "\"");
        int from = random.nextInt(text.length());
        int to = Math.min(text.length(), from + random.nextInt(random.nextBoolean() ? 2 : 40));
        return text.substring(0, from) + pieces.get(random.nextInt(pieces.size())) + text.substring(to);
    }

    private static NodeState idle(NodeFixture node) {
        return VENDORS.node(VENDORS.facts().node(node.build()), WatchedObjects.NONE, fault -> {});
    }

    private static BoundPod tenant(PodFixture fixture, NodeState idle) {
        ObjectNode pod = fixture.build();
        pod.withObject("/metadata").put("uid", "u");
        return BoundPod.of(VENDORS.pod(pod), idle, VENDORS);
    }

    private static String describe(NodeState state) {
        List<String> charges = new ArrayList<>();
        for (Pool pool : state.pools()) {
            for (int i = 0; i < pool.devices().size(); i++) {
                describe(pool.devices().get(i).id(), pool.loads().get(i), charges);
            }
            describe("*", pool.unlocated(), charges);
        }
        return String.join(", ", charges);
    }

    private static void describe(String device, Load load, List<String> charges) {
        if (load.slots() > 0) {
            charges.add(device + " " + load.memory() + "/" + load.cores());
        }
    }
}
