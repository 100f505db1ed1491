package io.gpuberth.scheduler.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.device.Vendors;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.upkeep.MarkRules.Occupancy;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class MarkRulesTest {
    private static final Vendors VENDORS = Wiring.vendors(Settings.load(Map.of(), Map.of()));
    private static final String MEMORY = "nvidia.com/gpumem";
    private static final String CORES = "nvidia.com/gpucores";
    private static final String BUT_MEMORY = "nvidia.com/gpucores nvidia.com/gpumem-percentage nvidia.com/priority";
    private static final String ALL =
            "nvidia.com/gpucores nvidia.com/gpumem nvidia.com/gpumem-percentage nvidia.com/priority";
    private static final String CA = NodeMarks.SCALE_DOWN_BLOCKS.get(0);
    private static final String KARPENTER = NodeMarks.SCALE_DOWN_BLOCKS.get(1);
    private static final String BOTH = CA + " " + KARPENTER;
    private static final MarkRules DEFAULTS = rules("", true, true);

    /** Each field is a sorted list with spaces. */
    private record Change(String set, String removed, String recorded) {}

    private static final Change NOTHING = null;

    static Stream<Arguments> totals() {
        return Stream.of(
                arguments("a new node", hami(), new Change(ALL, "", ALL)),
                arguments("one that has them", marked(hami(), ALL, ""), NOTHING),
                arguments("NVIDIA's own plugin", own(), new Change(BUT_MEMORY, "", BUT_MEMORY)),
                arguments("from that plugin to HAMi's", marked(hami(), BUT_MEMORY, ""), new Change(MEMORY, "", ALL)),
                arguments("and back", marked(own(), ALL, ""), new Change("", MEMORY, BUT_MEMORY)),
                arguments(
                        "another declared vendor",
                        NodeFixture.plain("n").resource("hygon.com/dcunum", 4),
                        new Change("hygon.com/dcucores hygon.com/dcumem", "", "hygon.com/dcucores hygon.com/dcumem")),
                arguments("a vendor without shares", NodeFixture.biren("n", 2), NOTHING),
                arguments("gpushare", NodeFixture.gpushare("n", 2, 16), NOTHING),
                arguments("no devices", NodeFixture.plain("n"), NOTHING),
                arguments("zeroed", marked(hami(), ALL, "").resource(CORES, 0), new Change(CORES, "", ALL)),
                arguments(
                        "zeroed with the plugin's own",
                        marked(own(), BUT_MEMORY, "").resource(Keys.NVIDIA, 0).resource(CORES, 0),
                        new Change(CORES, "", BUT_MEMORY)),
                arguments("HAMi's plugin is down", marked(hami(), ALL, "").resource(Keys.NVIDIA, 0), NOTHING),
                arguments(
                        "the own plugin is down", marked(own(), BUT_MEMORY, "").resource(Keys.NVIDIA, 0), NOTHING),
                arguments("no trace of a plugin", marked(NodeFixture.plain("n"), ALL, ""), new Change("", ALL, "")),
                arguments("another's total", hami().resource(MEMORY, 48_000), new Change(BUT_MEMORY, "", BUT_MEMORY)),
                arguments("another's 1T", hami().resource(MEMORY, "1T"), new Change(BUT_MEMORY, "", BUT_MEMORY)),
                arguments(
                        "taken over", marked(hami(), ALL, "").resource(MEMORY, 48_000), new Change("", "", BUT_MEMORY)),
                arguments("a 0 that a plugin left", hami().resource(MEMORY, 0), new Change(ALL, "", ALL)),
                arguments(
                        "a disabled vendor",
                        marked(hami(), ALL + " gone.io/memory", ""),
                        new Change("", "gone.io/memory", ALL)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void totals(String name, NodeFixture node, Change expected) {
        assertThat(served(DEFAULTS, node, Occupancy.VACANT)).isEqualTo(expected);
    }

    static Stream<Arguments> blocks() {
        return Stream.of(
                arguments("the first pod", hami(), Occupancy.OCCUPIED, new Change(BOTH, "", BOTH)),
                arguments("the second", marked(hami(), "", BOTH), Occupancy.OCCUPIED, NOTHING),
                arguments("the last has just gone", marked(hami(), "", BOTH), Occupancy.UNSURE, NOTHING),
                arguments("and a while ago", marked(hami(), "", BOTH), Occupancy.VACANT, new Change("", BOTH, "")),
                arguments("a pod that may never come", hami(), Occupancy.UNSURE, NOTHING),
                arguments(
                        "the user's block",
                        hami().annotate(CA, "true"),
                        Occupancy.OCCUPIED,
                        new Change(KARPENTER, "", KARPENTER)),
                arguments(
                        "the user's false",
                        hami().annotate(CA, "false").annotate(KARPENTER, ""),
                        Occupancy.OCCUPIED,
                        NOTHING),
                arguments(
                        "the user's outlasts the pods",
                        marked(hami(), "", KARPENTER).annotate(CA, "true"),
                        Occupancy.VACANT,
                        new Change("", KARPENTER, "")),
                arguments(
                        "taken over",
                        marked(hami(), "", BOTH).annotate(CA, "false"),
                        Occupancy.VACANT,
                        new Change("", KARPENTER, "")),
                arguments(
                        "removed by hand",
                        hami().annotate(NodeMarks.KEY, record("", "", BOTH)),
                        Occupancy.OCCUPIED,
                        new Change(BOTH, "", BOTH)),
                arguments(
                        "a record that names another key",
                        marked(hami(), "", "hami.io/other"),
                        Occupancy.VACANT,
                        new Change("", "", "")));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void blocks(String name, NodeFixture node, Occupancy occupancy, Change expected) {
        assertThat(served(rules("", false, true), node, occupancy)).isEqualTo(expected);
    }

    @Test
    void aSettingThatIsTurnedOffTakesItsMarksBack() {
        NodeFixture node = marked(hami(), ALL, BOTH);

        assertThat(served(rules("", false, true), node, Occupancy.OCCUPIED)).isEqualTo(new Change("", ALL, BOTH));
        assertThat(served(rules("", true, false), node, Occupancy.OCCUPIED)).isEqualTo(new Change("", BOTH, ALL));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"a=1,b=2 | true", "b = 2, a in (1) | true", "a=1 | false", "'' | false", "(( | false"})
    void aNodeOutsideLosesOnlyMarksMadeUnderThisSelector(String recorded, boolean own) {
        NodeFacts node = facts(marked(hami(), ALL, BOTH).annotate(NodeMarks.KEY, record(recorded, ALL, BOTH)));
        MarkRules rules = rules("a=1,b=2", true, true);

        assertThat(change(rules.outside(node))).isEqualTo(own ? new Change("", ALL + " " + BOTH, "") : NOTHING);
        assertThat(rules.outside(facts(hami()))).isEmpty();
    }

    @Test
    void aServedNodeComesUnderTheNewSelector() {
        NodeFacts node = facts(marked(hami(), ALL, ""));

        assertThat(rules("a=1", true, true).served(node, pools(node), Occupancy.VACANT))
                .map(patch -> patch.wanted().text())
                .hasValue(record("a=1", ALL, ""));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{",
                "[]",
                "null",
                "{}",
                " ",
                "{\"version\":2,\"nodeSelector\":\"\",\"resources\":[],\"annotations\":[]}",
                "{\"version\":1,\"nodeSelector\":\"\",\"resources\":[1],\"annotations\":[]}",
                "{\"version\":1,\"resources\":[],\"annotations\":[]}"
            })
    void aRecordThatCannotBeReadIsLeftAlone(String text) {
        NodeFixture node = hami().annotate(NodeMarks.KEY, text);

        assertThat(served(DEFAULTS, node, Occupancy.OCCUPIED)).isEqualTo(NOTHING);
        assertThat(MarkPatch.removal(facts(node))).isEmpty();
    }

    @Test
    void withoutTheRightToStatusTheRecordClaimsNoNewTotal() {
        NodeFacts node = facts(marked(hami(), BUT_MEMORY, ""));

        assertThat(change(DEFAULTS.served(node, pools(node), Occupancy.OCCUPIED).map(MarkPatch::withoutStatus)))
                .isEqualTo(new Change(BOTH, "", BUT_MEMORY + " " + BOTH));
    }

    private static Change served(MarkRules rules, NodeFixture fixture, Occupancy occupancy) {
        NodeFacts node = facts(fixture);
        return change(rules.served(node, pools(node), occupancy));
    }

    private static Change change(Optional<MarkPatch> needed) {
        return needed.map(patch -> new Change(
                        words(patch.totalsToSet(), patch.annotationsToSet()),
                        words(patch.totalsToRemove(), patch.annotationsToRemove()),
                        words(patch.wanted().resources(), patch.wanted().annotations())))
                .orElse(NOTHING);
    }

    private static String words(Collection<String> totals, Collection<String> annotations) {
        return Stream.concat(totals.stream().sorted(), annotations.stream().sorted())
                .collect(Collectors.joining(" "));
    }

    private static MarkRules rules(String selector, boolean advertiseShares, boolean blockScaleDown) {
        return new MarkRules(VENDORS, LabelSelector.parse(selector).orElseThrow(), advertiseShares, blockScaleDown);
    }

    private static NodeFixture hami() {
        return NodeFixture.nvidia("n", 2, 24_000);
    }

    private static NodeFixture own() {
        return NodeFixture.plain("n").resource(Keys.NVIDIA, 2);
    }

    private static NodeFixture marked(NodeFixture node, String resources, String annotations) {
        names(resources).forEach(resource -> node.resource(resource, "1T"));
        names(annotations).forEach(key -> node.annotate(key, "true"));
        return node.annotate(NodeMarks.KEY, record("", resources, annotations));
    }

    private static String record(String selector, String resources, String annotations) {
        return new NodeMarks(selector, names(resources), names(annotations)).text();
    }

    private static Set<String> names(String words) {
        return words.isEmpty() ? Set.of() : Set.of(words.split(" "));
    }

    private static NodeFacts facts(NodeFixture node) {
        return VENDORS.facts().node(node.build());
    }

    private static List<Pool> pools(NodeFacts node) {
        return VENDORS.node(node, WatchedObjects.NONE, fault -> {}).pools();
    }
}
