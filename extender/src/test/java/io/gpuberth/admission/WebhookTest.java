package io.gpuberth.admission;

import static io.gpuberth.testkit.PodFixture.pod;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.device.gpushare.GpuShareVendor;
import io.gpuberth.device.hami.Declarations;
import io.gpuberth.device.hami.NvidiaAdmission;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.PodFixture;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class WebhookTest {
    private static final List<String> SCHEDULERS = List.of("berth", "hami-scheduler");
    private static final Map<String, String> PLAIN = Map.of();
    private static final Map<String, String> TUNED =
            Map.of("nvidia-runtime-class", "nvidia", "nvidia-core-policy", "force", "nvidia-overwrite-env", "true");
    private static final Map<String, String> ADD_CORES = Map.of("nvidia-add-cores", "true");
    private static final String ROUTED = "add /spec/schedulerName \"berth\"";
    private static final String LIMITS = "add /spec/containers/0/resources/limits/";
    private static final String ACME = """
            [{"name": "acme", "register": "acme.example/register", "key": "acme", "type": "ACME",
              "count": "acme.example/card", "memory": "acme.example/memory"}]""";

    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    private String declarations = ACME;

    static Stream<Arguments> changes() {
        return Stream.of(
                arguments("a Biren pod is routed", biren(), List.of(ROUTED)),
                arguments("a gpushare pod is routed", pod("p", Keys.GPU_MEM, 4), List.of(ROUTED)),
                arguments(
                        "an init container counts", pod("p").initContainer("i").limit(Keys.BIREN, 1), List.of(ROUTED)),
                arguments(
                        "the default scheduler is no choice",
                        biren().spec("schedulerName", "default-scheduler"),
                        List.of("replace /spec/schedulerName \"berth\"")),
                arguments("an alias stays", biren().spec("schedulerName", "hami-scheduler"), List.of()),
                arguments(
                        "another scheduler's pod is not even checked",
                        pod("p", Keys.GPU_MEM, "16Gi").spec("schedulerName", "volcano"),
                        List.of()),
                arguments("opted out", biren().label("gpuberth.io/webhook", "ignore"), List.of()),
                arguments("opted out of HAMi", biren().label("hami.io/webhook", "ignore"), List.of()),
                arguments("no device", pod("p", "cpu", 1), List.of()),
                arguments("zero devices", pod("p", Keys.NVIDIA, 0), List.of()),
                arguments(
                        "a share gets one card",
                        pod("p", Keys.NVIDIA_MEMORY, "3k"),
                        List.of(LIMITS + "nvidia.com~1gpu \"1\"", ROUTED)),
                arguments(
                        "so does a declared vendor's",
                        pod("p", "acme.example/memory", 100),
                        List.of(LIMITS + "acme.example~1card \"1\"", ROUTED)),
                arguments("a plain pod keeps its limits", pod("p", Keys.NVIDIA, 2), List.of(ROUTED)),
                arguments("so does a pod on a replica", pod("p", "nvidia.com/gpu.shared", 1), List.of(ROUTED)),
                arguments(
                        "priority becomes a variable",
                        share().limit("nvidia.com/priority", 0),
                        List.of(
                                "add /spec/containers/0/env [{\"name\":\"CUDA_TASK_PRIORITY\",\"value\":\"0\"}]",
                                ROUTED)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void changes(String name, PodFixture pod, List<String> expected) {
        JsonNode response = respond(PLAIN, "CREATE", pod.build());

        assertThat(response.path("allowed").asBoolean()).isTrue();
        assertThat(response.path("uid").asString()).isEqualTo("review-1");
        assertThat(response.has("warnings")).isFalse();
        assertThat(patch(response)).isEqualTo(expected);
        assertThat(count(expected.isEmpty() ? "unchanged" : "changed")).isEqualTo(1);
    }

    static Stream<Arguments> addsCoresOnRequest() {
        String cores = LIMITS + "nvidia.com~1gpucores \"100\"";
        return Stream.of(
                arguments("a whole card", pod("p", Keys.NVIDIA, 2), List.of(cores, ROUTED)),
                arguments(
                        "all of its memory",
                        pod("p", Keys.NVIDIA, 1).limit("nvidia.com/gpumem-percentage", 100),
                        List.of(cores, ROUTED)),
                arguments("not a share", share(), List.of(ROUTED)),
                arguments(
                        "not an init container, which an old kubelet would fail",
                        pod("p").initContainer("i").limit(Keys.NVIDIA, 1),
                        List.of(ROUTED)),
                arguments("stated cores stay", pod("p", Keys.NVIDIA, 1).limit(Keys.NVIDIA_CORES, 0), List.of(ROUTED)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void addsCoresOnRequest(String name, PodFixture pod, List<String> expected) {
        assertThat(patch(respond(ADD_CORES, "CREATE", pod.build()))).isEqualTo(expected);
    }

    static Stream<Arguments> rejections() {
        return Stream.of(
                arguments("bytes for MiB", pod("p", Keys.NVIDIA_MEMORY, "16Gi"), "write 16384"),
                arguments("bytes for GiB", pod("p", Keys.GPU_MEM, "16Gi"), "is a size in bytes"),
                arguments(
                        "a size for a replica",
                        pod("p", "nvidia.com/gpu.shared", 1).limit(Keys.NVIDIA_MEMORY, 5),
                        "whose size is fixed"),
                arguments("over 100 percent", pod("p", "nvidia.com/gpumem-percentage", 101), "100"),
                arguments("no such split", pod("p", "birentech.com/1-8-gpu", 1), "use one of birentech.com/gpu"),
                arguments(
                        "no selector",
                        biren().annotate("gpuberth.io/device-affinity", "app in model"),
                        "gpuberth.io/device-affinity: \"app in model\" is not a label selector"),
                arguments(
                        "no group size",
                        biren().annotate("gpuberth.io/group-size", "four"),
                        "gpuberth.io/group-size: \"four\" is not a whole number"),
                arguments("two locking plugins", biren().limit(Keys.NVIDIA, 1), "use one pod for each"),
                arguments("no such policy", biren().annotate("hami.io/node-scheduler-policy", "pack"), "binpack"),
                arguments(
                        "neither movable nor not",
                        biren().annotate("gpuberth.io/movable", "no"),
                        "gpuberth.io/movable: \"no\" is not one of true, false"),
                arguments("no quantity", biren().limit("cpu", "lots"), "cpu"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void rejections(String name, PodFixture pod, String fix) {
        JsonNode response = respond(PLAIN, "CREATE", pod.build());

        assertThat(response.path("allowed").asBoolean()).isFalse();
        assertThat(response.at("/status/message").asString()).contains(fix);
        assertThat(patch(response)).isEmpty();
        assertThat(count("rejected")).isEqualTo(1);
    }

    @Test
    void warnsOfWhatOverridesTheChoice() {
        ObjectNode pod = share().container("tool").container("quiet").build();
        List<ReviewedContainer> containers = ReviewedContainer.of(pod);
        containers.get(0).setVariable("NVIDIA_VISIBLE_DEVICES", "all");
        containers.get(1).json().putObject("securityContext").put("privileged", true);
        containers.get(2).setVariable("NVIDIA_VISIBLE_DEVICES", "none");

        JsonNode response = respond(PLAIN, "CREATE", pod);

        assertThat(patch(response)).containsExactly(ROUTED);
        assertThat(response.path("warnings").valueStream().map(JsonNode::asString))
                .containsExactly(
                        "container \"main\" sets NVIDIA_VISIBLE_DEVICES, which overrides Berth's choice of devices; remove it",
                        "container \"tool\" is privileged, so it sees every device of its node");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void warnsOfAMisspeltKeyWhetherOrNotThePodIsAllowed(boolean allowed) {
        JsonNode response = respond(
                PLAIN,
                "CREATE",
                biren().annotate("gpuberth.io/group-sise", "2")
                        .annotate("gpuberth.io/group", allowed ? "" : "g")
                        .build());

        assertThat(response.path("allowed").asBoolean()).isEqualTo(allowed);
        assertThat(response.path("warnings").valueStream().map(JsonNode::asString))
                .containsExactly(
                        "annotation gpuberth.io/group-sise is unknown, so it has no effect; did you mean gpuberth.io/group-size?");
    }

    @Test
    void leavesNodeNameToThePolicy() {
        JsonNode response =
                respond(PLAIN, "CREATE", biren().spec("nodeName", "a").build());

        assertThat(patch(response)).isEmpty();
        assertThat(response.at("/warnings/0").asString()).contains("spec.nodeName");
    }

    @Test
    void addsWhatTheSettingsAskForOnce() {
        ObjectNode pod = share().container("logs").build();

        assertThat(patch(respond(TUNED, "CREATE", pod)))
                .containsExactly(
                        "add /spec/containers/0/env [{\"name\":\"GPU_CORE_UTILIZATION_POLICY\",\"value\":\"force\"}]",
                        "add /spec/containers/1/env [{\"name\":\"NVIDIA_VISIBLE_DEVICES\",\"value\":\"none\"}]",
                        "add /spec/runtimeClassName \"nvidia\"",
                        ROUTED);
        JsonNode reviewed =
                new PodReviewer(vendors(TUNED), SCHEDULERS).review(pod).pod();
        assertThat(patch(respond(TUNED, "CREATE", reviewed))).isEmpty();
    }

    @Test
    void keepsAChosenRuntimeClassAndEarlierVariables() {
        ObjectNode pod = share().spec("runtimeClassName", "kata").build();
        ReviewedContainer.of(pod).get(0).setVariable("A", "b");

        assertThat(patch(respond(TUNED, "CREATE", pod)))
                .containsExactly(
                        "add /spec/containers/0/env/1 {\"name\":\"GPU_CORE_UTILIZATION_POLICY\",\"value\":\"force\"}",
                        ROUTED);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            a declared default is kept      | "default-cores": 30, "quirks": [] | false | 30
            so is no default at all         | "quirks": []                      | false | 0
            a share gets the default        | "default-cores": 30               | true  | 30
            whole-takes-cores comes first   | "default-cores": 30               | false | 100
            a default size is a share       | "default-memory": 4000            | false | 0
            """)
    void aPodGetsTheSameCoresWithAndWithoutTheWebhook(String name, String fields, boolean share, int cores) {
        declarations = "[{\"name\": \"nvidia\", " + fields + "}]";
        Vendors vendors = vendors(ADD_CORES);
        ObjectNode written = (share ? share() : pod("p", Keys.NVIDIA, 1)).build();

        JsonNode reviewed = new PodReviewer(vendors, SCHEDULERS).review(written).pod();

        assertThat(List.of(written, reviewed))
                .map(pod ->
                        vendors.pod(pod).demand().needs().get(0).asks().get(0).cores())
                .containsExactly(cores, cores);
    }

    @Test
    void answersInTheFormatOfTheApiServer() {
        String review = """
                {"apiVersion": "admission.k8s.io/v1", "later": 1, "request": {"uid": "u", "operation": "CREATE",
                 "kind": {"group": "", "kind": "Pod"}, "object": %s}}""".formatted(biren().build());
        String patch = "[{\"op\":\"add\",\"path\":\"/spec/schedulerName\",\"value\":\"berth\"}]";

        assertThat(Json.parse(new Webhook(vendors(PLAIN), SCHEDULERS, meters).answer(review.getBytes(UTF_8))))
                .isEqualTo(Json.parse("""
                        {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
                         "response": {"uid": "u", "allowed": true, "patchType": "JSONPatch", "patch": "%s"}}""".formatted(Base64.getEncoder().encodeToString(patch.getBytes(UTF_8)))));
    }

    @Test
    void doesNotHideTheCardOfAGpusharePod() {
        assertThat(patch(respond(TUNED, "CREATE", pod("p", Keys.GPU_MEM, 4).build())))
                .containsExactly(ROUTED);
    }

    @Test
    void letsAnUpdatePass() {
        assertThat(respond(PLAIN, "UPDATE", pod("p", Keys.GPU_MEM, "16Gi").build()))
                .isEqualTo(Json.parse("{\"uid\": \"review-1\", \"allowed\": true}"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{", "[]", "null", "{\"request\": 7}", "{\"apiVersion\": \"admission.k8s.io/v1\"}"})
    void refusesWhatIsNoReview(String body) {
        assertThatThrownBy(() -> new Webhook(vendors(PLAIN), SCHEDULERS, meters).answer(body.getBytes(UTF_8)))
                .isInstanceOf(BadInput.class);
    }

    private static PodFixture biren() {
        return pod("p", Keys.BIREN, 1);
    }

    private static PodFixture share() {
        return pod("p", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 3000);
    }

    private Vendors vendors(Map<String, String> settings) {
        List<Vendor> all = new ArrayList<>(Declarations.vendors(Json.parse(declarations)));
        all.add(new GpuShareVendor(NvidiaResources::includes));
        return new Vendors(all, List.of(new NvidiaAdmission(all, Settings.load(settings, Map.of()))));
    }

    private JsonNode respond(Map<String, String> settings, String operation, JsonNode pod) {
        ObjectNode review = Json.object().put("apiVersion", "admission.k8s.io/v1");
        ObjectNode request = review.putObject("request").put("uid", "review-1").put("operation", operation);
        request.putObject("kind").put("kind", "Pod");
        request.set("object", pod);
        return Json.parse(new Webhook(vendors(settings), SCHEDULERS, meters)
                        .answer(review.toString().getBytes(UTF_8)))
                .path("response");
    }

    private static List<String> patch(JsonNode response) {
        return Json.MAPPER
                .readTree(Base64.getDecoder().decode(response.path("patch").asString("")))
                .valueStream()
                .map(step ->
                        step.path("op").asString() + " " + step.path("path").asString() + " " + step.path("value"))
                .toList();
    }

    private double count(String outcome) {
        return meters.counter("berth.admissions", "outcome", outcome).count();
    }
}
