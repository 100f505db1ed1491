package io.gpuberth.device.hami;

import io.gpuberth.device.ContainerLimits;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Need;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Selector;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A pod's limits and annotations as needs, with HAMi's defaults. */
final class HamiPods {
    /** What Go's {@code strconv.ParseBool} takes, in lower case. */
    private static final Map<String, Boolean> BOOLEANS =
            Map.of("", false, "0", false, "f", false, "false", false, "1", true, "t", true, "true", true);

    private HamiPods() {}

    static List<Need> needs(Declaration declared, PodFacts pod, Consumer<String> faults) {
        List<Need> needs = new ArrayList<>();
        for (String resource : declared.splits().values()) {
            List<Ask> asks = new ArrayList<>();
            for (PodSpec.Container container : pod.spec().containers()) {
                ask(declared, container, resource, faults).ifPresent(asks::add);
            }
            if (!asks.isEmpty()) {
                needs.add(new Need(resource, List.copyOf(asks), selector(declared.annotations(), pod, faults)));
            }
        }
        Set<String> asking = new HashSet<>();
        for (Ask ask : needs.stream().flatMap(need -> need.asks().stream()).toList()) {
            if (!asking.add(ask.container()) && needs.size() > 1) {
                faults.accept("container " + Text.quote(ask.container()) + " asks for two " + declared.type()
                        + " resources, which the plugin cannot tell apart; give each its own container");
            }
        }
        replicas(declared, pod, faults).ifPresent(needs::add);
        if (declared.has(Declaration.Quirk.NO_OTHER_RESOURCES)) {
            rejectOthers(declared, pod, faults);
        }
        return needs;
    }

    /** Each is asked for with all its cores, so that a quota is charged for them. */
    private static Optional<Need> replicas(Declaration declared, PodFacts pod, Consumer<String> faults) {
        int cores = declared.shares().cores().isEmpty() ? 0 : 100;
        return ContainerLimits.wholeDevices(pod, declared.replicas(), Selector.ANY, faults)
                .map(need -> new Need(
                        need.resource(),
                        need.asks().stream()
                                .map(ask -> new Ask(ask.container(), ask.lifetime(), ask.count(), 0, 100, cores))
                                .toList(),
                        selector(declared.annotations(), pod, faults)));
    }

    private static Optional<Ask> ask(
            Declaration declared, PodSpec.Container container, String resource, Consumer<String> faults) {
        Declaration.ShareResources shares = declared.shares();
        int count = ContainerLimits.of(container, resource, Limits.DEVICES_PER_NODE, faults);
        long memory = memory(shares, container, faults);
        int percent = ContainerLimits.of(container, shares.memoryPercent(), 100, faults);
        // HAMi reads more than all the cores as all of them, and pods rely on it.
        int cores = Math.min(100, ContainerLimits.of(container, shares.cores(), Integer.MAX_VALUE, faults));
        if (memory + percent + cores > 0 && ContainerLimits.asks(container, declared.replicas())) {
            faults.accept("container " + Text.quote(container.name()) + " asks for a share of a card beside "
                    + declared.replicas() + ", whose size is fixed; remove one of the two");
        } else if (count == 0
                && memory + percent + cores > 0
                && !container.limits().containsKey(resource)) {
            faults.accept("container " + Text.quote(container.name()) + " asks for a share of a card but not for "
                    + resource + ", without which the kubelet never calls the plugin; add " + resource + ": 1");
        }
        if (count == 0) {
            return Optional.empty();
        }
        int memoryPercent = memory > 0 ? 0 : percent > 0 ? percent : 100;
        boolean givenWhole = count > 1 && declared.has(Declaration.Quirk.SHARES_ONE_CARD);
        if (memory + percent == 0 && !givenWhole) {
            memory = shares.defaultMemory();
        }
        if (!container.limits().containsKey(shares.cores())) {
            cores = declared.takesAllCores(container.limits()::containsKey, percent == 100)
                    ? 100
                    : shares.defaultCores();
        }
        Ask ask = new Ask(container.name(), container.lifetime(), count, memory, memoryPercent, cores);
        if (givenWhole && !ask.isWhole()) {
            faults.accept("container " + Text.quote(container.name()) + " asks for a share of " + count
                    + " cards, which the plugin would give it whole; ask for a share of one card, or for " + resource
                    + " alone");
            return Optional.of(new Ask(container.name(), container.lifetime(), count, 0, 100, shares.defaultCores()));
        }
        return Optional.of(ask);
    }

    /** In MiB. */
    private static long memory(
            Declaration.ShareResources shares, PodSpec.Container container, Consumer<String> faults) {
        int factor = shares.memoryFactor();
        Function<Long, String> advice = bytes -> "it counts " + (factor == 1 ? "" : "units of " + factor + " ")
                + "MiB, so write " + ContainerLimits.inUnits(bytes, factor * Plugin.MIB);
        return factor * ContainerLimits.memory(container, shares.memory(), advice, faults);
    }

    private static Selector selector(Declaration.AnnotationKeys keys, PodFacts pod, Consumer<String> faults) {
        Function<String, Set<String>> list = key -> Text.list(pod.annotation(key));
        Boolean oneNuma = BOOLEANS.get(pod.annotation(keys.numaBind()).strip().toLowerCase(Locale.ROOT));
        if (oneNuma == null) {
            faults.accept("annotation " + keys.numaBind() + ": " + Text.quote(pod.annotation(keys.numaBind()))
                    + " is not true or false");
        }
        Selector selector = Selector.ANY
                .withIds(list.apply(keys.useIds()), list.apply(keys.nouseIds()))
                .withTypes(list.apply(keys.useTypes()), list.apply(keys.nouseTypes()))
                .withModes(list.apply(keys.mode()))
                .withOneNuma(oneNuma != null && oneNuma);
        if (selector.modes().equals(Set.of(RegisteredDevice.MIG))) {
            faults.accept("annotation " + keys.mode()
                    + " asks for mig mode, which Berth does not schedule; use hami-core or mps");
        }
        return selector;
    }

    private static void rejectOthers(Declaration declared, PodFacts pod, Consumer<String> faults) {
        String domain = declared.wholeCards().substring(0, declared.wholeCards().indexOf('/') + 1);
        for (String resource : pod.spec().extendedResources()) {
            if (resource.startsWith(domain) && !declared.resourcesByField().containsValue(resource)) {
                String offer = declared.splits().entrySet().stream()
                        .map(split -> split.getValue()
                                + (split.getKey() == 1 ? " (a whole card)" : " (1/" + split.getKey() + " of a card)"))
                        .collect(Collectors.joining(", "));
                faults.accept(Text.line(resource, 80) + " is not a " + declared.type() + " resource"
                        + (declared.shares().any() ? "" : ": no memory size or other split can be asked for")
                        + "; use one of "
                        + offer);
            }
        }
    }
}
