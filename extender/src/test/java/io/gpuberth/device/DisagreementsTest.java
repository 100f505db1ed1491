package io.gpuberth.device;

import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.Keys.GPU_COUNT;
import static io.gpuberth.testkit.Keys.GPU_MEM;
import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_ALLOCATED;
import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.input.Json;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.report.doctor.DoctorTest;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Sources that disagree close a node, and {@code explain} and {@code doctor} give the same reason. */
class DisagreementsTest {
    private static final String AMD = "amd.com/gpu";
    private static final String VOLCANO = "volcano.sh/vgpu-number";
    private static final String OFFERED = "another device plugin offers";
    private static final String IN_USE = "in use through another plugin";
    private static final String DISAGREE = "aliyun.com/gpu-count and aliyun.com/gpu-mem disagree";
    private static final List<PodFixture> EMPTY = List.of();

    @TempDir
    Path folder;

    static Stream<Arguments> closed() {
        NodeFixture hygon = NodeFixture.plain("n")
                .resource("hygon.com/dcunum", 4)
                .annotate("hami.io/node-dcu-register", "a,4,900,100,Z100,0,true:b,4,900,100,Z100,0,true:");
        NodeFixture sliced = hami().label("nvidia.com/gpu.sharing-strategy", "time-slicing")
                .label("nvidia.com/gpu.count", "2")
                .label("nvidia.com/gpu.replicas", "10");
        PodFixture hamis = pod("old", NVIDIA, 1)
                .annotate(NVIDIA_ALLOCATED, "a,NVIDIA,9,0:;")
                .annotate(Keys.BOUND_NODE, "n");
        PodFixture sized = placedByGpushare("old", "n", 0, 4).annotate(Keys.SHARE_CARD_SIZE, "16");
        return Stream.of(
                row("a card has gone", hami().resource(NVIDIA, 10), EMPTY, NVIDIA, "advertises fewer"),
                row("a Hygon card has gone", hygon, EMPTY, "hygon.com/dcunum", "advertises fewer"),
                row("a card is not listed", hami().resource(NVIDIA, 30), EMPTY, NVIDIA, "advertises more"),
                arguments("a card has failed", allocatable(hami(), NVIDIA, 10), EMPTY, NVIDIA, "fewer healthy"),
                arguments("in Biren", allocatable(NodeFixture.biren("n", 2), BIREN, 1), EMPTY, BIREN, "fewer healthy"),
                arguments("in gpushare", allocatable(shared(), GPU_MEM, 48), EMPTY, GPU_MEM, "as unhealthy"),
                row("a total that does not divide", shared().resource(GPU_COUNT, 3), EMPTY, GPU_MEM, DISAGREE),
                row("the count fell first", shared().resource(GPU_COUNT, 2), List.of(sized), GPU_MEM, DISAGREE),
                row("the memory fell first", shared().resource(GPU_MEM, 48), List.of(sized), GPU_MEM, DISAGREE),
                row("gpushare beside NVIDIA's plugin", shared().resource(NVIDIA, 4), EMPTY, GPU_MEM, OFFERED),
                row("gpushare beside HAMi's", both(), EMPTY, GPU_MEM, OFFERED),
                row("gpushare beside Volcano's", shared().resource(VOLCANO, 40), EMPTY, GPU_MEM, OFFERED),
                row("a gpushare pod beside HAMi's", both(), List.of(sized), NVIDIA, IN_USE),
                row("a pod of a removed plugin", shared(), List.of(pod("old", NVIDIA, 1)), GPU_MEM, IN_USE),
                row("a Volcano pod", hami(), List.of(pod("old", VOLCANO, 1)), NVIDIA, IN_USE),
                row("a Koordinator pod", own(), List.of(pod("old", "koordinator.sh/gpu-core", 50)), NVIDIA, IN_USE),
                row("a pod of HAMi's under NVIDIA's plugin", own(), List.of(hamis), NVIDIA, "through HAMi's plugin"),
                row("as many replicas as slots", sliced, EMPTY, NVIDIA, "both HAMi's plugin and"),
                row("HAMi's AMD fork", amd().annotate("hami.io/node-amd-register", "[]"), EMPTY, AMD, "HAMi's fork"),
                row("a pod of that fork", amd(), List.of(pod("old", "amd.com/gpumem", 9)), AMD, IN_USE),
                row("both of AMD's namings", amd().resource("amd.com/spx_nps1", 8), EMPTY, AMD, OFFERED),
                row("a pod of the other naming", amd(), List.of(pod("old", "amd.com/spx_nps1", 1)), AMD, IN_USE));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void closed(String name, ObjectNode node, List<PodFixture> bound, String resource, String reason)
            throws IOException {
        String cluster = cluster(node, bound, resource);

        assertThat(explain(cluster)).startsWith("No node fits").contains(reason);
        assertThat(doctor(cluster, "inventory")).anyMatch(finding -> finding.contains(reason));
    }

    static Stream<Arguments> open() {
        NodeFixture oneFailed = hami().annotate(Keys.NVIDIA_REGISTER, "a,10,99,100,T4,0,false:b,10,99,100,T4,0,true:");
        PodFixture right = placedByGpushare("right", "n", 0, 4).annotate(Keys.SHARE_CARD_SIZE, "16");
        PodFixture edited = placedByGpushare("edited", "n", 0, 4).annotate(Keys.SHARE_CARD_SIZE, "8");
        return Stream.of(
                arguments("both know the failed card", allocatable(oneFailed, NVIDIA, 10), EMPTY, NVIDIA, ""),
                row("only the register knows it", oneFailed, EMPTY, NVIDIA, ""),
                row("one pod's size is edited", shared(), List.of(edited, right), GPU_MEM, ""),
                row("the other plugin was removed", shared().resource(NVIDIA, 0), EMPTY, GPU_MEM, ""),
                row("gpushare yields", both(), EMPTY, NVIDIA, OFFERED),
                row("Volcano's plugin has no pod", own().resource(VOLCANO, 20), EMPTY, NVIDIA, OFFERED),
                row("a limit of 0", hami(), List.of(pod("old", VOLCANO, 0)), NVIDIA, ""),
                row("Koordinator only advertises", shared().resource("koordinator.sh/gpu", 400), EMPTY, GPU_MEM, ""),
                row("other cards as replicas", own(), List.of(pod("old", "nvidia.com/gpu.shared", 1)), NVIDIA, ""),
                row("another make", NodeFixture.biren("n", 1), List.of(pod("old", VOLCANO, 1)), BIREN, ""));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void open(String name, ObjectNode node, List<PodFixture> bound, String resource, String problem)
            throws IOException {
        String cluster = cluster(node, bound, resource);

        assertThat(explain(cluster)).isEqualTo("It fits on n.");
        assertThat(doctor(cluster, "inventory"))
                .filteredOn(finding -> finding.startsWith("problem"))
                .hasSize(problem.isEmpty() ? 0 : 1)
                .allMatch(finding -> finding.contains(problem));
    }

    @Test
    void anOddRecordIsReportedAsCountedOnItsCard() throws IOException {
        PodFixture scaled = pod("old", NVIDIA, 1)
                .limit(Keys.NVIDIA_MEMORY, 12)
                .annotate(NVIDIA_ALLOCATED, "GPU-n-0,NVIDIA,12288,0:;");
        String cluster = cluster(hami().build(), List.of(scaled), NVIDIA);

        assertThat(explain(cluster)).isEqualTo("It fits on n.");
        assertThat(doctor(cluster, "devices"))
                .singleElement()
                .asString()
                .contains("asks for 12 of memory, not 12288", "counted on the devices that it names");
    }

    @Test
    void explainGivesAFailedAdmissionAsTheReasonForAsLongAsTheSchedulerDoes() throws IOException {
        String reason = RefusalMessages.of(Refusal.never(Reason.ADMISSION_FAILED, NVIDIA));
        ObjectNode failed = pod("failed", NVIDIA, 1)
                .spec("nodeName", "n")
                .annotate(Keys.RECORD, "{\"version\":1,\"uid\":\"u\",\"devices\":[]}")
                .build();
        failed.withObjectProperty("metadata").put("uid", "u");
        failed.putObject("status")
                .put("phase", "Failed")
                .put("reason", "UnexpectedAdmissionError")
                .put("startTime", Instant.now().minusSeconds(30).toString());
        ObjectNode waiting = pod("new", NVIDIA, 1).build();
        waiting.withArray("/status/conditions")
                .addObject()
                .put("reason", "Unschedulable")
                .put("message", "0/1 nodes are available: 1 Berth: " + reason);
        ArrayNode objects =
                Json.MAPPER.createArrayNode().add(hami().build()).add(failed).add(waiting);

        assertThat(explain("--cluster-file=" + Files.writeString(folder.resolve("cluster.json"), objects.toString())))
                .contains("failed to admit its last");
    }

    private String cluster(ObjectNode node, List<PodFixture> bound, String resource) throws IOException {
        ArrayNode objects = Json.MAPPER.createArrayNode().add(node);
        bound.forEach(pod -> objects.add(pod.spec("nodeName", "n").build()));
        objects.add(pod("new", resource, 1).build());
        return "--cluster-file=" + Files.writeString(folder.resolve("cluster.json"), objects.toString());
    }

    private static String explain(String cluster) {
        CommandRun run = CommandRun.berth("explain", cluster, "-n", "default", "pod/new", "-o", "json");
        assertThat(run.out()).as(run.err()).isNotEmpty();
        return Json.parse(run.out()).at("/items/0/summary").asString();
    }

    private static List<String> doctor(String cluster, String check) {
        return DoctorTest.findings(CommandRun.berth("doctor", cluster, "-o", "json"), check);
    }

    private static Arguments row(String name, NodeFixture node, List<PodFixture> bound, String resource, String words) {
        return arguments(name, node.build(), bound, resource, words);
    }

    private static ObjectNode allocatable(NodeFixture node, String resource, int amount) {
        ObjectNode built = node.build();
        built.withObject("/status/allocatable").put(resource, amount);
        return built;
    }

    private static NodeFixture hami() {
        return NodeFixture.nvidia("n", 2, 16384);
    }

    private static NodeFixture own() {
        return NodeFixture.plain("n").resource(NVIDIA, 2);
    }

    private static NodeFixture shared() {
        return NodeFixture.gpushare("n", 4, 16);
    }

    private static NodeFixture both() {
        return hami().resource(GPU_COUNT, 2).resource(GPU_MEM, 32);
    }

    private static NodeFixture amd() {
        return NodeFixture.plain("n").resource(AMD, 8);
    }
}
