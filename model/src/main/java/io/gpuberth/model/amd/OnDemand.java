package io.gpuberth.model.amd;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.DevicePolicy;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides which idle AMD node to repartition, and to which profile, for the pods that are waiting.
 *
 * <p>A node cannot switch back and forth: it is left alone for a while after each run, and is never changed while a
 * waiting pod could use it as it is.
 */
public final class OnDemand {
    private OnDemand() {}

    /**
     * A pod that the scheduler cannot place.
     *
     * @param admits the nodes that its selectors and tolerations allow
     * @param due it names a partition or a size, and has waited long enough
     */
    public record Waiter(String key, Demand demand, Predicate<String> admits, boolean due) {}

    /** A node as it is, or as it will be. */
    public record Site(String node, NodeState state) {}

    /** What an idle node would be under a profile that it may take. */
    public record Option(Site site, String profile) {}

    /** The pods are those that it makes room for. */
    public record Choice(String node, String profile, List<String> pods) {}

    /** Whether a node counts against the cap. A failed run keeps its place, so that one fault cannot take a fleet. */
    public static boolean isInFlight(AmdNode node) {
        Run run = node.run();
        if (run == null) {
            return node.state() == State.UNREADABLE;
        }
        boolean wentWrong = run.step() == Run.Step.FAILED || run.step() == Run.Step.UNVERIFIED;
        return run.step().isActive() || (wentWrong && run.origin() == Run.Origin.DEMAND && node.state() != State.READY);
    }

    public static boolean isRested(AmdNode node, Duration coolDown, Instant now) {
        Run run = node.run();
        return node.state() == State.READY
                && (run == null || !run.since().plus(coolDown).isAfter(now));
    }

    /**
     * The option that serves the first pod that any can serve; among those, the most pods with the least memory.
     *
     * @param waiters the most deserving first
     * @param present every node as it is
     * @param coming the nodes in flight, as they will be
     */
    public static Optional<Choice> choose(
            List<Waiter> waiters, List<Site> present, List<Site> coming, List<Option> options) {
        Set<String> wanted = new HashSet<>();
        List<Waiter> unmet = new ArrayList<>();
        Map<Demand, List<Site>> roomFor = new HashMap<>();
        for (Waiter waiter : waiters) {
            List<String> fitting = roomFor
                    .computeIfAbsent(
                            waiter.demand(),
                            demand -> present.stream()
                                    .filter(site -> hasRoom(site.state(), demand))
                                    .toList())
                    .stream()
                    .filter(site -> waiter.admits().test(site.node()))
                    .map(Site::node)
                    .toList();
            wanted.addAll(fitting);
            if (fitting.isEmpty() && waiter.due()) {
                unmet.add(waiter);
            }
        }
        coming.forEach(site -> unmet.removeAll(Set.copyOf(served(site, unmet))));
        record OptionBenefit(Option option, List<Waiter> served) {}
        return options.stream()
                .filter(option -> !wanted.contains(option.site().node()))
                .map(option -> new OptionBenefit(option, served(option.site(), unmet)))
                .filter(offer -> !offer.served().isEmpty())
                .min(Comparator.<OptionBenefit>comparingInt(
                                offer -> unmet.indexOf(offer.served().get(0)))
                        .thenComparingInt(offer -> -offer.served().size())
                        .thenComparingInt(offer -> -devices(offer.option().site()))
                        .thenComparing(offer -> offer.option().site().node())
                        .thenComparing(offer -> offer.option().profile()))
                .map(best -> new Choice(
                        best.option().site().node(),
                        best.option().profile(),
                        best.served().stream().map(Waiter::key).toList()));
    }

    private static List<Waiter> served(Site site, List<Waiter> waiters) {
        List<Waiter> served = new ArrayList<>();
        NodeState state = site.state();
        for (Waiter waiter : waiters) {
            if (waiter.admits().test(site.node())
                    && hasRoom(state, waiter.demand())
                    && Fit.sketch(state, waiter.demand(), DevicePolicy.FIRST) instanceof Allocation allocation) {
                state = state.with(allocation, waiter.demand().host());
                served.add(waiter);
            }
        }
        return served;
    }

    private static boolean hasRoom(NodeState state, Demand demand) {
        return state.free().holds(demand.host()) && Fit.check(state, demand) == null;
    }

    private static int devices(Site site) {
        return site.state().pools().stream()
                .mapToInt(pool -> pool.devices().size())
                .sum();
    }
}
