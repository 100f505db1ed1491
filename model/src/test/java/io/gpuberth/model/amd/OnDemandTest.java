package io.gpuberth.model.amd;

import static io.gpuberth.model.amd.Nodes.NOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Selector;
import io.gpuberth.model.amd.OnDemand.Option;
import io.gpuberth.model.amd.OnDemand.Site;
import io.gpuberth.model.amd.OnDemand.Waiter;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class OnDemandTest {
    private static final String GPU = "amd.com/gpu";
    private static final Map<String, Integer> PARTS = Map.of("spx", 1, "dpx", 2, "cpx", 8);
    private static final List<Site> NONE = List.of();

    static Stream<Arguments> choices() {
        List<Site> split = List.of(site("a", "cpx"));
        List<Site> whole = List.of(site("a", "spx"));
        List<Option> toCpx = List.of(option("a", "cpx"));
        List<Option> coarser = List.of(option("a", "spx"), option("a", "dpx"));
        return Stream.of(
                arguments("a named partition", List.of(wants("cpx")), whole, NONE, toCpx, "a cpx 1"),
                arguments("the smallest that fits", List.of(needsGib(50)), split, NONE, coarser, "a dpx 1"),
                arguments(
                        "the first pod outranks many",
                        Stream.concat(Stream.of(wants("spx")), Collections.nCopies(9, wants("dpx")).stream())
                                .toList(),
                        split,
                        NONE,
                        coarser,
                        "a spx 1"),
                arguments(
                        "the most pods for the same first",
                        List.of(needsGib(50), needsGib(100)),
                        split,
                        NONE,
                        coarser,
                        "a spx 2"),
                arguments("no profile helps", List.of(needsGib(200)), split, NONE, coarser, "none"),
                arguments("not waited long enough", List.of(early(wants("cpx"))), whole, NONE, toCpx, "none"),
                arguments(
                        "another node has it free",
                        List.of(wants("cpx")),
                        List.of(site("a", "spx"), site("b", "cpx")),
                        NONE,
                        toCpx,
                        "none"),
                arguments(
                        "but the pod may not go there",
                        List.of(onlyOn("a", wants("cpx"))),
                        List.of(site("a", "spx"), site("b", "cpx")),
                        NONE,
                        toCpx,
                        "a cpx 1"),
                arguments(
                        "the pod may not use the idle node",
                        List.of(onlyOn("b", wants("cpx"))),
                        whole,
                        NONE,
                        toCpx,
                        "none"),
                arguments(
                        "the node lacks the CPU",
                        List.of(waiter(Selector.ANY.withModes(Set.of("cpx")), 9_000)),
                        whole,
                        NONE,
                        toCpx,
                        "none"),
                arguments(
                        "a waiting pod could use it as it is",
                        List.of(wants("cpx"), early(wants("spx"))),
                        whole,
                        NONE,
                        toCpx,
                        "none"),
                arguments(
                        "a run in flight will serve it",
                        List.of(wants("cpx")),
                        whole,
                        List.of(site("b", "cpx")),
                        toCpx,
                        "none"),
                arguments(
                        "but not all of them",
                        Stream.generate(() -> wants("cpx")).limit(70).toList(),
                        whole,
                        List.of(site("b", "cpx")),
                        toCpx,
                        "a cpx 6"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void choices(
            String row,
            List<Waiter> waiters,
            List<Site> present,
            List<Site> coming,
            List<Option> options,
            String expected) {
        assertThat(OnDemand.choose(waiters, present, coming, options)
                        .map(choice -> choice.node() + " " + choice.profile() + " "
                                + choice.pods().size())
                        .orElse("none"))
                .isEqualTo(expected);
    }

    /** The pods stay Pending for reasons that Berth cannot see, and there is no cool-down to hide a flap. */
    @Test
    void podsThatNeverStartChangeEachNodeAtMostOnce() {
        List<String> modes = List.of("spx", "dpx", "cpx");
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            Map<String, String> profiles = new TreeMap<>();
            List.of("a", "b", "c").forEach(node -> profiles.put(node, modes.get(random.nextInt(3))));
            List<Waiter> waiters = random.ints(4, 0, 3)
                    .mapToObj(i -> random.nextBoolean()
                            ? wants(modes.get(i))
                            : onlyOn("abc".substring(i, i + 1), needsGib(random.nextInt(192))))
                    .toList();
            List<Option> options = profiles.keySet().stream()
                    .flatMap(node -> modes.stream().map(mode -> option(node, mode)))
                    .toList();
            Set<String> changed = new HashSet<>();
            for (int round = 0; round < 6; round++) {
                List<Site> present = profiles.keySet().stream()
                        .map(node -> site(node, profiles.get(node)))
                        .toList();
                OnDemand.choose(waiters, present, NONE, options).ifPresent(choice -> {
                    assertThat(changed.add(choice.node())).isTrue();
                    profiles.put(choice.node(), choice.profile());
                });
            }
        }
    }

    @ParameterizedTest(name = "{0} {1} with {2} advertised, {3} minutes on")
    @CsvSource({
        "DEMAND,  DONE,       64, 29, false, false",
        "DEMAND,  DONE,       64, 30, false, true",
        "COMMAND, DONE,       64, 29, false, false",
        "DEMAND,  ABANDONED,  64, 29, false, false",
        "COMMAND, DRAINING,   64, 99, true,  false",
        "DEMAND,  FAILED,     64, 99, true,  false",
        "COMMAND, FAILED,     64, 99, false, false",
        "DEMAND,  UNVERIFIED, 8,  99, true,  false",
        "DEMAND,  UNVERIFIED, 64, 99, false, true"
    })
    void capAndCoolDown(
            Run.Origin origin, Run.Step step, int advertised, int minutes, boolean inFlight, boolean rested) {
        AmdNode node = Nodes.node("n", "cpx", AmdNode.Verdict.SUCCESS, advertised, Nodes.run(origin, step));
        assertThat(OnDemand.isInFlight(node)).isEqualTo(inFlight);
        assertThat(OnDemand.isRested(node, Duration.ofMinutes(30), NOW.plusSeconds(60L * minutes)))
                .isEqualTo(rested);
    }

    private static Site site(String node, String mode) {
        int parts = PARTS.get(mode);
        List<Device> devices = IntStream.range(0, 8 * parts)
                .mapToObj(i -> new Device("" + i, "", mode, 0, new Load(1, 192 / parts, 0), Device.Status.OPEN))
                .toList();
        Pool pool = Pool.idle(GPU, Plugin.of(Plugin.GIB, Plugin.Trait.PARTITIONED), devices);
        return new Site(node, new NodeState(List.of(pool), new Host(8_000, 0), Host.NONE, null));
    }

    private static Option option(String node, String mode) {
        return new Option(site(node, mode), mode);
    }

    private static Waiter wants(String mode) {
        return waiter(Selector.ANY.withModes(Set.of(mode)), 0);
    }

    private static Waiter needsGib(int gib) {
        return waiter(Selector.ANY.withMinMemory(gib * Plugin.GIB), 0);
    }

    private static Waiter waiter(Selector selector, int milliCpu) {
        Need need = new Need(GPU, List.of(Ask.whole("c", Lifetime.APP, 1)), selector);
        return new Waiter(
                UUID.randomUUID().toString(),
                new Demand(List.of(need), new Host(milliCpu, 0), Preference.NONE),
                node -> true,
                true);
    }

    private static Waiter early(Waiter waiter) {
        return new Waiter(waiter.key(), waiter.demand(), waiter.admits(), false);
    }

    private static Waiter onlyOn(String node, Waiter waiter) {
        return new Waiter(waiter.key(), waiter.demand(), node::equals, waiter.due());
    }
}
