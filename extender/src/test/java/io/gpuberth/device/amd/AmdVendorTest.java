package io.gpuberth.device.amd;

import static io.gpuberth.device.amd.AmdFixtures.mi300x;
import static io.gpuberth.device.amd.AmdKeys.GPU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.GpuModel;
import io.gpuberth.model.amd.Mode;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.State;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class AmdVendorTest {
    private static final WatchedObjects USUAL = AmdFixtures.documents(
            AmdFixtures.configMap(AmdFixtures.NAMESPACE, "config-manager-config", AmdFixtures.PROFILES));

    private final AmdVendor amd = new AmdVendor(Json.MAPPER.missingNode(), Optional.empty());
    private final Vendors vendors = new Vendors(List.of(amd));
    private final List<String> faults = new ArrayList<>();

    static Stream<Arguments> open() {
        return Stream.of(
                arguments("whole", mi300x("n", "spx").resource(GPU, 8), "8 gpu spx_nps1 192"),
                arguments("split", mi300x("n", "cpx").resource(GPU, 64), "64 gpu cpx_nps4 24"),
                arguments("two missing", mi300x("n", "cpx").resource(GPU, 62), "62 gpu cpx_nps4 24"),
                arguments(
                        "stale labeller",
                        mi300x("n", "cpx").resource(GPU, 64).label(AmdKeys.VRAM, "192G"),
                        "64 gpu cpx_nps4 24"),
                arguments(
                        "lost state label",
                        mi300x("n").label(AmdKeys.PROFILE, "cpx").resource(GPU, 64),
                        "64 gpu cpx_nps4 24"),
                arguments("no count in the profile", mi300x("n", "rest").resource(GPU, 63), "63 gpu cpx_nps4 24"),
                arguments(
                        "one GPU takes the rest",
                        mi300x("n", "rest").resource(GPU, 8).label(AmdKeys.VRAM, "24G"),
                        "8 gpu cpx_nps4 24"),
                arguments("skipped GPUs alike", mi300x("n", "skips").resource(GPU, 64), "64 gpu cpx_nps1 24"),
                arguments(
                        "mixed naming, old name at 0",
                        mi300x("n", "cpx").resource("amd.com/cpx_nps4", 64).resource("amd.com/spx_nps1", 0),
                        "64 cpx_nps4 cpx_nps4 24"),
                arguments(
                        "mixed profile, skipped GPUs in two modes",
                        mi300x("n", "both")
                                .resource("amd.com/cpx_nps1", 16)
                                .resource("amd.com/spx_nps1", 5)
                                .resource("amd.com/dpx_nps1", 2),
                        "5 spx_nps1 spx_nps1 192; 2 dpx_nps1 dpx_nps1 96; 16 cpx_nps1 cpx_nps1 24"),
                arguments("no DCM, and only a count", mi300x("n").resource(GPU, 8), "8 gpu  192"),
                arguments("halves or finer", mi300x("n").resource(GPU, 16), "16 gpu  96"),
                arguments("whole by its size", labelled("74a1", 8, "192G"), "8 gpu spx_nps1 192"),
                arguments("a virtual function", labelled("74b5", 1, "191G"), "1 gpu spx_nps1 191"),
                arguments("a virtual function of one die", labelled("74b5", 2, "24G"), "2 gpu cpx 24"),
                arguments("a size that the table lacks", labelled("74a2", 8, "80G"), "8 gpu  80"),
                arguments(
                        "that size under a profile",
                        mi300x("n", "spx").resource(GPU, 8).label(AmdKeys.VRAM, "160G"),
                        "8 gpu spx_nps1 160"),
                arguments("that size, left from before a split", labelled("74a1", 64, "160G"), "64 gpu cpx 24"),
                arguments("four dies are not QPX", labelled("75a8", 8, "36G"), "8 gpu cpx 36"),
                arguments("the table's only pair is not assumed", labelled("75a3", 16, "144G"), "16 gpu dpx 144"),
                arguments(
                        "a pair that the table lacks",
                        labelled("75a3", 16, "144G").label(AmdKeys.MODE, "dpx_nps1"),
                        "16 gpu dpx_nps1 144"),
                arguments("TPX by its size", labelled("74a0", 12, "43G"), "12 gpu tpx 43"),
                arguments(
                        "TPX by its label",
                        labelled("74a0", 12, "32G").label(AmdKeys.MODE, "tpx_nps1"),
                        "12 gpu tpx_nps1 32"),
                arguments("TPX or CPX", labelled("74a0", 12, ""), "12 gpu  21"),
                arguments(
                        "labels left from before a split",
                        labelled("74a1", 64, "192G").label(AmdKeys.MODE, "spx_nps1"),
                        "64 gpu cpx 24"),
                arguments(
                        "a profile that DCM never applied",
                        labelled("74a1", 64, "24G")
                                .label(AmdKeys.PROFILE, "cpx")
                                .label(AmdKeys.MODE, "cpx_nps1"),
                        "64 gpu cpx_nps1 24"),
                arguments(
                        "the product outranks the table's id",
                        labelled("74a1", 64, "").label(AmdKeys.PRODUCT, "AMD_Instinct_MI325X"),
                        "64 gpu cpx 32"),
                arguments(
                        "a size for each name",
                        NodeFixture.plain("n")
                                .resource("amd.com/spx_nps1", 6)
                                .resource("amd.com/cpx_nps1", 16)
                                .label(AmdKeys.VRAM + ".400G", "6")
                                .label(AmdKeys.VRAM + ".50G", "16"),
                        "6 spx_nps1 spx_nps1 400; 16 cpx_nps1 cpx_nps1 50"),
                arguments("no DCM, split by hand", mi300x("n").resource(GPU, 64), "64 gpu cpx 24"),
                arguments(
                        "labelled mode",
                        mi300x("n").resource(GPU, 8).label(AmdKeys.MODE, "cpx_nps1"),
                        "8 gpu cpx_nps1 24"),
                arguments(
                        "failure with the profile removed",
                        mi300x("n").resource(GPU, 8).label(AmdKeys.PROFILE_STATE, "failure"),
                        "8 gpu  192"),
                arguments(
                        "another model",
                        NodeFixture.plain("n").resource(GPU, 2).label(AmdKeys.VRAM, "64G"),
                        "2 gpu  64"),
                arguments("no labeller", NodeFixture.plain("n").resource(GPU, 2), "2 gpu  0"),
                arguments("no AMD GPU", NodeFixture.plain("n"), ""));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void open(String row, NodeFixture node, String expected) {
        List<Pool> pools = state(node, USUAL).pools();
        assertThat(describe(pools)).isEqualTo(expected);
        assertThat(pools).allMatch(pool -> pool.closed() == null);
        assertThat(faults).isEmpty();
    }

    static Stream<Arguments> closed() {
        return Stream.of(
                arguments("old count", mi300x("n", "cpx").resource(GPU, 8), "disagree"),
                arguments("old count after a revert", mi300x("n", "spx").resource(GPU, 64), "disagree"),
                arguments(
                        "old count, no count in the profile",
                        mi300x("n", "rest").resource(GPU, 8),
                        "disagree"),
                arguments("three missing", mi300x("n", "cpx").resource(GPU, 61), "disagree"),
                arguments("old name", mi300x("n", "cpx").resource("amd.com/spx_nps1", 64), "disagree"),
                arguments(
                        "mixed profile under single naming", mi300x("n", "both").resource(GPU, 22), "disagree"),
                arguments(
                        "more than the skipped GPUs explain",
                        mi300x("n", "both").resource("amd.com/cpx_nps1", 16).resource("amd.com/spx_nps1", 7),
                        "disagree"),
                arguments(
                        "unknown model, old count",
                        NodeFixture.plain("n").label(AmdKeys.PROFILE, "cpx").resource(GPU, 8),
                        "disagree"),
                arguments(
                        "failure",
                        mi300x("n", "spx").resource(GPU, 8).label(AmdKeys.PROFILE_STATE, "failure"),
                        "failed"),
                arguments(
                        "in progress",
                        mi300x("n", "spx").resource(GPU, 8).label(AmdKeys.PROFILE_STATE, "in-progress"),
                        "being repartitioned"),
                arguments(
                        "a run",
                        mi300x("n", "spx").resource(GPU, 8).annotate(AmdKeys.RUN, record(1, "draining")),
                        "being repartitioned"),
                arguments(
                        "a failed run",
                        mi300x("n", "spx").resource(GPU, 8).annotate(AmdKeys.RUN, record(1, "failed")),
                        "failed"),
                arguments(
                        "a later release's run",
                        mi300x("n", "spx").resource(GPU, 8).annotate(AmdKeys.RUN, record(2, "done")),
                        "cannot be read"),
                arguments(
                        "a damaged run",
                        mi300x("n", "spx").resource(GPU, 8).annotate(AmdKeys.RUN, "{"),
                        "cannot be read"),
                arguments(
                        "HAMi's fork",
                        mi300x("n").resource(GPU, 80).annotate(AmdKeys.HAMI_REGISTER, "[]"),
                        "HAMi's fork"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void closed(String row, NodeFixture node, String words) {
        assertThat(state(node, USUAL).pools())
                .isNotEmpty()
                .allSatisfy(
                        pool -> assertThat(RefusalMessages.of(pool.closed())).contains(words));
    }

    @ParameterizedTest(name = "{0}={1}")
    @CsvSource(delimiter = '|', textBlock = """
            gpuberth.io/amd-partition     | CPX_NPS4        | fits
            gpuberth.io/amd-partition     | cpx+nps4        | fits
            gpuberth.io/amd-partition     | spx, Cpx        | fits
            gpuberth.io/amd-partition     | nps4            | fits
            gpuberth.io/amd-partition     | spx             | partition or mode
            gpuberth.io/amd-partition     | CPX_NPS1        | partition or mode
            gpuberth.io/amd-partition     | tpx             | partition or mode
            gpuberth.io/amd-partition     | xpx             | "xpx" is not SPX
            gpuberth.io/min-device-memory | 24Gi            | fits
            gpuberth.io/min-device-memory | 25Gi            | have the memory
            amd.com/use-gputype           | mi300x          | fits
            amd.com/nouse-gputype         | MI300X          | card types
            amd.com/use-gpu-uuid          | 0000:19:00.0    | plugin leaves the choice
            amd.com/nouse-gpu-uuid        | 0000:19:00.0    | plugin leaves the choice
            gpuberth.io/use-devices       | 0               | plugin leaves the choice
            """)
    void podOnASplitNode(String key, String value, String words) {
        PodInfo pod =
                vendors.pod(PodFixture.pod("p", GPU, 1).annotate(key, value).build());
        Refusal refusal = Fit.check(state(mi300x("n", "cpx").resource(GPU, 64), USUAL), pod.demand());
        assertThat(!pod.fault().isEmpty() ? pod.fault() : refusal == null ? "fits" : RefusalMessages.of(refusal))
                .contains(words);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "74b5,MI300X",
        "74bd,MI300X",
        "74b9,MI325X",
        "74b6,MI308X",
        "74bc,MI308X",
        "75b0,MI350X",
        "75b3,MI355X",
        "75a8,MI350P",
        "75b8,MI350P"
    })
    void theIdAloneNamesTheModel(String id, String model) {
        assertThat(state(labelled(id, 1, ""), USUAL)
                        .pools()
                        .get(0)
                        .devices()
                        .get(0)
                        .type())
                .isEqualTo(model);
    }

    @ParameterizedTest(name = "{0} on {1} {2}")
    @CsvSource({
        "dpx,144G,'',true",
        "dpx_nps2,144G,'',false",
        "nps1,144G,'',false",
        "dpx,'','',false",
        "dpx_nps1,'',dpx_nps1,true",
        "dpx_nps2,144G,dpx_nps1,false"
    })
    void aPodGetsOnlyAModeThatIsKnown(String wanted, String vram, String mode, boolean fits) {
        PodInfo pod = vendors.pod(
                PodFixture.pod("p", GPU, 1).annotate(AmdKeys.PARTITION, wanted).build());
        assertThat(Fit.check(state(labelled("75a3", 16, vram).label(AmdKeys.MODE, mode), USUAL), pod.demand()) == null)
                .isEqualTo(fits);
    }

    @Test
    void aModeThatTheNodeIsInIsNotLacking() {
        AmdNode node = amd.read(facts(labelled("74a1", 64, "24G").label(AmdKeys.MODE, "cpx_nps2")), USUAL)
                .orElseThrow();
        assertThat(node.misfits(ConfigJson.parse(AmdFixtures.PROFILES).get("odd")))
                .isEmpty();
    }

    @ParameterizedTest(name = "labelled {0}")
    @CsvSource({"160G,20", "191G,24", "'',24"})
    void aRepartitionPromisesNoMoreMemoryThanIsLabelled(String vram, int gib) {
        NodeFacts facts = facts(labelled("74a1", 8, vram));
        Profile cpx = ConfigJson.parse(AmdFixtures.PROFILES).get("cpx");
        assertThat(describe(amd.poolsUnder(cpx, facts, amd.read(facts, USUAL).orElseThrow())))
                .isEqualTo("64 gpu cpx_nps4 " + gib);
    }

    @Test
    void unhealthyDevicesAreNoDisagreement() {
        ObjectNode node = mi300x("n", "cpx").resource(GPU, 64).build();
        node.withObject("/status/allocatable").put(GPU, "56");
        assertThat(amd.read(vendors.facts().node(node), USUAL).orElseThrow().state())
                .isEqualTo(State.READY);
    }

    @Test
    void aTaintSetByHandClosesTheNode() {
        ObjectNode node = mi300x("n", "spx").resource(GPU, 8).build();
        node.withArray("/spec/taints")
                .addObject()
                .put("key", "amd-dcm")
                .put("value", "up")
                .put("effect", "NoExecute");
        assertThat(amd.read(vendors.facts().node(node), USUAL).orElseThrow().state())
                .isEqualTo(State.REPARTITIONING);
    }

    @Test
    void withoutAReadableConfigMapTheNodeIsTakenAsAdvertised() {
        NodeFixture node = mi300x("n", "cpx").resource(GPU, 64);
        assertThat(describe(state(node, WatchedObjects.NONE).pools())).isEqualTo("64 gpu cpx 24");
        assertThat(faults).isEmpty();

        WatchedObjects broken =
                AmdFixtures.documents(AmdFixtures.configMap(AmdFixtures.NAMESPACE, "default-dcm-config", "{"));
        assertThat(state(node, broken).pools().get(0).closed()).isNull();
        assertThat(faults).singleElement().asString().contains("kube-amd-gpu/default-dcm-config", "malformed JSON");
    }

    @Test
    void theDeviceConfigThatSelectsANodeNamesItsConfigMap() {
        JsonNode deviceConfig = Json.parse("""
                {"kind": "DeviceConfig", "metadata": {"namespace": "gpus", "name": "a"},
                 "spec": {"selector": {"pool": "a"}, "configManager": {"enable": true, "config": {"name": "mine"}}}}""");
        WatchedObjects documents = AmdFixtures.documents(deviceConfig);
        ObjectRef configured = new ObjectRef("ConfigMap", "other", "set");
        AmdVendor withSetting = new AmdVendor(Json.MAPPER.missingNode(), Optional.of(configured));

        assertThat(withSetting.places(facts(mi300x("n").label("pool", "a")), documents))
                .containsExactly(new ObjectRef("ConfigMap", "gpus", "mine"));
        assertThat(withSetting.places(facts(mi300x("n")), documents)).containsExactly(configured);
        assertThat(withSetting.sources(documents))
                .containsExactly(
                        ProfileFinder.DEVICE_CONFIGS,
                        WatchSource.configMaps("gpus", "mine", true),
                        WatchSource.configMaps("other", "set", true));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            cpx   | ''
            rest  | ''
            short | its counts do not add up: 7 assigned and 0 skipped on a node of 8 GPUs
            odd   | the MI300X lacks CPX_NPS2
            both  | it leaves GPUs in different modes, which needs the device plugin's mixed naming
            skips | it leaves GPUs in different modes, which needs the device plugin's mixed naming
            typo  | computePartition "cpx" is not one of SPX, DPX, QPX, CPX
            tpx   | DCM rejects TPX, and sets only SPX, DPX, QPX and CPX
            """)
    void faultsOfAProfileOnAWholeNode(String name, String expected) {
        Profile profile = ConfigJson.parse(AmdFixtures.PROFILES).get(name);
        AmdNode node = amd.read(facts(mi300x("n").resource(GPU, 8)), USUAL).orElseThrow();
        assertThat(String.join("; ", profile.defects().isEmpty() ? node.misfits(profile) : profile.defects()))
                .isEqualTo(expected);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            {"PROFILES": [{"COMPUTEpartition": "SPX", "memorypartition": "NPS1", "x": 1}], "skippedGPUs": null} | ''
            {"profiles": [{"computePartition": "spx", "memoryPartition": "NPS1"}]}                  | "spx" is not one of
            {"profiles": [{"computePartition": "SPX", "memoryPartition": "NPS1", "numGPUsAssigned": "8"}]} | not a whole number
            {"profiles": {}}                                                                        | profiles is not a list
            7                                                                                       | no entries
            """)
    void profilesAreReadAsDcmReadsThem(String body, String words) {
        List<String> defects = ConfigJson.parse("{\"GPU-config-profiles\": {\"p\": " + body + "}}")
                .get("p")
                .defects();
        assertThat(defects).hasSize(words.isEmpty() ? 0 : 1).allMatch(defect -> defect.contains(words));
    }

    @Test
    void theSettingsChangeAndAddModels() {
        GpuModels models = new GpuModels(YamlFile.parse("""
                - {name: mi300x, modes: [SPX_NPS1, cpx+nps2]}
                - {name: MI400, device-ids: ["0x75FF"], memory-gib: 432, cpx-parts: 8, modes: SPX_NPS1}
                """).get(0));
        GpuModel changed = models.of(facts(mi300x("n"))).orElseThrow();
        assertThat(changed.memoryGib()).isEqualTo(192);
        assertThat(changed.modes()).map(Mode::label).containsExactlyInAnyOrder("spx_nps1", "cpx_nps2");
        assertThat(models.of(facts(mi300x("n").label(AmdKeys.DEVICE_ID, "75ff")))
                        .map(GpuModel::name))
                .contains("MI400");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            MI300X: {}                        | amd-models: expected a list
            '- {name: New}'                   | entry 1: New needs device-ids
            '- {name: MI300X, modes: [TPX]}'  | "TPX" is not a pair
            '- {name: MI300X, memory: 1}'     | unknown field "memory"
            """)
    void aBadModelIsNamed(String yaml, String words) {
        assertThatThrownBy(() -> new GpuModels(YamlFile.parse(yaml).get(0))).hasMessageContaining(words);
    }

    @Test
    void aRecordOfVersionOneIsReadAndWrittenAlike() {
        String stored =
                "{\"version\":1,\"id\":\"a1\",\"origin\":\"demand\",\"profile\":\"cpx\",\"gpus\":8,\"dropLabel\":true,"
                        + "\"step\":\"partitioning\",\"since\":\"2026-01-02T03:04:05Z\",\"taintAdded\":\"2026-01-02T03:04:00Z\","
                        + "\"asked\":true,\"pluginSeen\":true,\"eventsAfter\":77,\"note\":\"a \\\"b\\\"\"}";
        assertThat(RunRecord.write(RunRecord.read(stored))).isEqualTo(stored);
    }

    private static String record(int version, String step) {
        return "{\"version\":" + version + ",\"origin\":\"command\",\"profile\":\"cpx\",\"step\":\"" + step
                + "\",\"since\":\"2026-01-02T03:04:05Z\"}";
    }

    private static NodeFixture labelled(String id, int devices, String vram) {
        return NodeFixture.plain("n")
                .resource(GPU, devices)
                .label(AmdKeys.DEVICE_ID, id)
                .label(AmdKeys.VRAM, vram);
    }

    private NodeFacts facts(NodeFixture node) {
        return vendors.facts().node(node.build());
    }

    private NodeState state(NodeFixture node, WatchedObjects documents) {
        return vendors.node(facts(node), documents, faults::add);
    }

    private static String describe(List<Pool> pools) {
        return pools.stream()
                .map(pool -> pool.devices().size() + " " + pool.resource().substring(AmdKeys.PREFIX.length()) + " "
                        + pool.devices().get(0).mode() + " "
                        + pool.devices().get(0).capacity().memory() / 1024)
                .collect(Collectors.joining("; "));
    }
}
