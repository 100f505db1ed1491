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
        if (declared.has(Declaration.Quirk.NO_OTHER_RESOURCES)) {
            rejectOthers(declared, pod, faults);
        }
        return needs;
    }

    private static Optional<Ask> ask(
            Declaration declared, PodSpec.Container container, String resource, Consumer<String> faults) {
        Declaration.ShareResources shares = declared.shares();
        int count = ContainerLimits.of(container, resource, Limits.DEVICES_PER_NODE, faults);
        long memory = ContainerLimits.memory(
                container,
                shares.memory(),
                bytes -> "it counts MiB, so write " + ContainerLimits.inUnits(bytes, Plugin.MIB),
                faults);
        int percent = ContainerLimits.of(container, shares.memoryPercent(), 100, faults);
        // HAMi reads more than all the cores as all of them, and pods rely on it.
        int cores = Math.min(100, ContainerLimits.of(container, shares.cores(), Integer.MAX_VALUE, faults));
        if (count == 0) {
            if (memory + percent + cores > 0 && !container.limits().containsKey(resource)) {
                faults.accept("container " + Text.quote(container.name()) + " asks for a share of a card but not for "
                        + resource + ", without which the kubelet never calls the plugin; add " + resource + ": 1");
            }
            return Optional.empty();
        }
        int memoryPercent = memory > 0 ? 0 : percent > 0 ? percent : 100;
        if (!container.limits().containsKey(shares.cores())) {
            cores = declared.takesAllCores(container.limits()::containsKey, percent == 100)
                    ? 100
                    : shares.defaultCores();
        }
        Ask ask = new Ask(container.name(), container.lifetime(), count, memory, memoryPercent, cores);
        if (count > 1 && !ask.isWhole() && declared.has(Declaration.Quirk.SHARES_ONE_CARD)) {
            faults.accept("container " + Text.quote(container.name()) + " asks for a share of " + count
                    + " cards, which the plugin would give it whole; ask for a share of one card, or for " + resource
                    + " alone");
            return Optional.of(new Ask(container.name(), container.lifetime(), count, 0, 100, shares.defaultCores()));
        }
        return Optional.of(ask);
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
