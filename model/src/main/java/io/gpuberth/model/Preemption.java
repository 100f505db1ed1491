package io.gpuberth.model;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Chooses the least harmful pods whose eviction makes room on one node. */
public final class Preemption {
    /** Up to here every set of candidates is considered. */
    private static final int EXHAUSTIVE_UP_TO = 8;

    /**
     * A pod of lower priority than the one that needs room.
     *
     * @param leaving already being deleted, so evicting it does no harm
     * @param budgets the disruption budgets that cover it
     * @param devices what it holds; the search only tells them apart
     */
    public record Candidate(String uid, int priority, boolean leaving, Set<String> budgets, Set<String> devices) {}

    /** @param victims by descending priority, as the scheduler expects */
    public record Eviction(List<Candidate> victims, int budgetViolations) {}

    private final List<Candidate> candidates;
    private final Set<Candidate> required;
    private final Map<String, Integer> disruptionsAllowed;
    private final Predicate<Set<Candidate>> fitsWithout;

    private Preemption(
            List<Candidate> candidates,
            Set<Candidate> required,
            Map<String, Integer> disruptionsAllowed,
            Predicate<Set<Candidate>> fitsWithout) {
        this.candidates =
                candidates.stream().filter(each -> !required.contains(each)).toList();
        this.required = required;
        this.disruptionsAllowed = disruptionsAllowed;
        this.fitsWithout = fitsWithout;
    }

    /**
     * @param required victims that must go whatever else does
     * @param fitsWithout whether the pod fits once these are gone
     * @return empty when even evicting every candidate does not help
     */
    public static Optional<Eviction> choose(
            List<Candidate> candidates,
            Set<Candidate> required,
            Map<String, Integer> disruptionsAllowed,
            Predicate<Set<Candidate>> fitsWithout) {
        return new Preemption(candidates, required, disruptionsAllowed, fitsWithout).choose();
    }

    private Optional<Eviction> choose() {
        if (!fitsWithout.test(withRequired(candidates))) {
            return Optional.empty();
        }
        Stream<Set<Candidate>> options = candidates.size() <= EXHAUSTIVE_UP_TO ? everySet() : deviceByDevice();
        return options.map(victims -> Map.entry(victims, harm(victims)))
                .sorted(Map.Entry.comparingByValue(Harm.LEAST_FIRST))
                .filter(option -> fitsWithout.test(option.getKey()))
                .findFirst()
                .map(option -> new Eviction(
                        option.getKey().stream().sorted(MOST_IMPORTANT_FIRST).toList(),
                        option.getValue().violations()));
    }

    private static final Comparator<Candidate> MOST_IMPORTANT_FIRST =
            Comparator.comparingInt(Candidate::priority).reversed().thenComparing(Candidate::uid);

    private Stream<Set<Candidate>> everySet() {
        return IntStream.range(0, 1 << candidates.size())
                .mapToObj(bits -> withRequired(IntStream.range(0, candidates.size())
                        .filter(i -> (bits >> i & 1) == 1)
                        .mapToObj(candidates::get)
                        .toList()));
    }

    /** Once overall and once aimed at each device: evict all, then spare whoever can stay, the important first. */
    private Stream<Set<Candidate>> deviceByDevice() {
        Comparator<Candidate> spareFirst = Comparator.comparing(Candidate::leaving)
                .thenComparing(each -> harm(Set.of(each)).violations() == 0)
                .thenComparing(MOST_IMPORTANT_FIRST);
        Stream<Comparator<Candidate>> aimed = candidates.stream()
                .flatMap(each -> each.devices().stream())
                .distinct()
                .sorted()
                .map(device -> Comparator.comparing(
                                (Candidate each) -> each.devices().contains(device))
                        .thenComparing(spareFirst));
        return Stream.concat(Stream.of(spareFirst), aimed).map(this::spareInOrder);
    }

    private Set<Candidate> spareInOrder(Comparator<Candidate> order) {
        Set<Candidate> victims = withRequired(candidates);
        for (Candidate each : candidates.stream().sorted(order).toList()) {
            victims.remove(each);
            if (!fitsWithout.test(victims)) {
                victims.add(each);
            }
        }
        return victims;
    }

    private Set<Candidate> withRequired(List<Candidate> more) {
        Set<Candidate> all = new HashSet<>(required);
        all.addAll(more);
        return all;
    }

    private Harm harm(Set<Candidate> victims) {
        Map<String, Integer> allowed = new HashMap<>();
        int violations = 0;
        long highest = Long.MIN_VALUE;
        long sum = 0;
        for (Candidate victim : victims.stream().sorted(MOST_IMPORTANT_FIRST).toList()) {
            if (!victim.leaving()) {
                boolean violates = false;
                for (String budget : victim.budgets()) {
                    int left = allowed.getOrDefault(budget, disruptionsAllowed.getOrDefault(budget, 0)) - 1;
                    allowed.put(budget, left);
                    violates |= left < 0;
                }
                violations += violates ? 1 : 0;
                highest = Math.max(highest, victim.priority());
                // Shifted to be positive, so that one more victim is never less harm.
                sum += 1L + victim.priority() - Integer.MIN_VALUE;
            }
        }
        return new Harm(violations, highest, sum, victims.size());
    }

    /** The order in which kube-scheduler itself compares nodes for preemption. */
    private record Harm(int violations, long highestPriority, long prioritySum, int pods) {
        static final Comparator<Harm> LEAST_FIRST = Comparator.comparingInt(Harm::violations)
                .thenComparingLong(Harm::highestPriority)
                .thenComparingLong(Harm::prioritySum)
                .thenComparingInt(Harm::pods);
    }
}
