package io.gpuberth.model;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Chooses the least harmful pods whose eviction makes room on one node. */
public final class Preemption {
    /** Up to here the answer is the best of all sets of candidates. */
    private static final int EXHAUSTIVE_UP_TO = 12;

    /**
     * A pod of lower priority than the one that needs room.
     *
     * @param leaving already being deleted, so evicting it does no harm
     * @param budgets the disruption budgets that cover it
     * @param devices what it holds; the search only tells them apart
     */
    public record Candidate(String uid, int priority, boolean leaving, Set<String> budgets, Set<String> devices) {}

    /** @param victims by descending priority, as the scheduler expects */
    public record Eviction(List<Candidate> victims, int budgetViolations) {
        /** In the order by which the victims themselves are chosen. */
        public boolean harmsLessThan(Eviction other) {
            return cost().isLessThan(other.cost());
        }

        private VictimRanking.VictimCost cost() {
            BitSet all = new BitSet();
            all.set(0, victims.size());
            VictimRanking.VictimCost cost = new VictimRanking(victims, Map.of()).of(all);
            return new VictimRanking.VictimCost(
                    budgetViolations, cost.highestPriority(), cost.prioritySum(), cost.pods());
        }
    }

    /** The order of the victims in an answer. */
    public static final Comparator<Candidate> MOST_IMPORTANT_FIRST =
            Comparator.comparingInt(Candidate::priority).reversed().thenComparing(Candidate::uid);

    private final List<Candidate> candidates;
    private final BitSet required;
    private final Predicate<BitSet> fitsWithout;
    private final VictimRanking ranking;
    private final BitSet best = new BitSet();
    private VictimRanking.VictimCost least;
    private int[] sparingOrder = {};
    private int trialsLeft;

    Preemption(
            List<Candidate> candidates,
            BitSet required,
            Map<String, Integer> disruptionsAllowed,
            Predicate<BitSet> fitsWithout) {
        this.candidates = candidates;
        this.required = required;
        this.fitsWithout = fitsWithout;
        this.ranking = new VictimRanking(candidates, disruptionsAllowed);
        best.set(0, candidates.size());
        least = ranking.of(best);
    }

    /**
     * @param required victims that must go whatever else does
     * @param fitsWithout whether the pod fits once these are gone; one more victim must never make it false
     * @return empty when even evicting every candidate does not help
     */
    public static Optional<Eviction> choose(
            List<Candidate> candidates,
            Set<Candidate> required,
            Map<String, Integer> disruptionsAllowed,
            Predicate<Set<Candidate>> fitsWithout) {
        Set<Candidate> distinct = new LinkedHashSet<>(candidates);
        distinct.addAll(required);
        List<Candidate> all = List.copyOf(distinct);
        BitSet positions = new BitSet();
        IntStream.range(0, all.size())
                .filter(i -> required.contains(all.get(i)))
                .forEach(positions::set);
        return chooseByPosition(
                all,
                positions,
                disruptionsAllowed,
                victims -> fitsWithout.test(victims.stream().mapToObj(all::get).collect(Collectors.toSet())));
    }

    /**
     * As {@link #choose}, with sets of positions in {@code candidates}. One set mostly differs little from the one
     * before, so the test can keep running totals. It must neither keep nor change the set.
     */
    public static Optional<Eviction> chooseByPosition(
            List<Candidate> candidates,
            BitSet required,
            Map<String, Integer> disruptionsAllowed,
            Predicate<BitSet> fitsWithout) {
        Preemption search = new Preemption(candidates, required, disruptionsAllowed, fitsWithout);
        if (!search.findGreedily()) {
            return Optional.empty();
        }
        if (search.sparingOrder.length <= EXHAUSTIVE_UP_TO) {
            search.improve(Integer.MAX_VALUE);
        }
        return Optional.of(search.eviction());
    }

    /** False when even evicting every candidate does not help. */
    boolean findGreedily() {
        if (!fitsWithout.test(best)) {
            return false;
        }
        sparingOrder = inSparingOrder(IntStream.range(0, candidates.size())
                .filter(i -> !required.get(i))
                .toArray());
        tryDeviceByDevice(sparingOrder);
        return true;
    }

    /** Looks for a better set by branch and bound, and returns how many of the trials are left. With any left, none is better. */
    int improve(int trials) {
        trialsLeft = trials;
        BitSet all = new BitSet();
        all.set(0, candidates.size());
        branch(0, (BitSet) required.clone(), all);
        return trialsLeft;
    }

    VictimRanking.VictimCost cost() {
        return least;
    }

    Eviction eviction() {
        return new Eviction(
                best.stream()
                        .mapToObj(candidates::get)
                        .sorted(MOST_IMPORTANT_FIRST)
                        .toList(),
                least.violations());
    }

    /** The pod fits without {@code notSpared}, which are the {@code chosen} and those that have yet to be decided. */
    private void branch(int decided, BitSet chosen, BitSet notSpared) {
        if (decided == sparingOrder.length) {
            offer(chosen);
            return;
        }
        int pod = sparingOrder[decided];
        notSpared.clear(pod);
        if (trialsLeft > 0) {
            trialsLeft--;
            if (fitsWithout.test(notSpared)) {
                branch(decided + 1, chosen, notSpared);
            }
        }
        notSpared.set(pod);
        chosen.set(pod);
        if (trialsLeft > 0 && ranking.of(chosen).isLessThan(least)) {
            branch(decided + 1, chosen, notSpared);
        }
        chosen.clear(pod);
    }

    /** Once overall and once aimed at each device: evict all, then spare whoever can stay, the important first. */
    private void tryDeviceByDevice(int[] order) {
        BitSet overall = (BitSet) best.clone();
        spare(overall, order, 0, order.length);
        offer(overall);
        Map<String, List<Integer>> byDevice = new TreeMap<>();
        for (int pod : order) {
            for (String device : candidates.get(pod).devices()) {
                byDevice.computeIfAbsent(device, unused -> new ArrayList<>()).add(pod);
            }
        }
        for (List<Integer> pods : byDevice.values()) {
            // Aiming at a device finds another set only if some of its pods were spared, and that set has one of them.
            if (!pods.stream().allMatch(overall::get) && pods.stream().anyMatch(this::couldDoLessHarm)) {
                aimAt(pods, order);
            }
        }
    }

    private boolean couldDoLessHarm(int pod) {
        BitSet victims = (BitSet) required.clone();
        victims.set(pod);
        return ranking.of(victims).isLessThan(least);
    }

    /** Spares the pods of one device last. They are given in the sparing order. */
    private void aimAt(List<Integer> pods, int[] order) {
        int[] aimed = new int[order.length];
        int others = order.length - pods.size();
        int moved = 0;
        for (int i = 0; i < order.length; i++) {
            if (moved < pods.size() && order[i] == pods.get(moved)) {
                aimed[others + moved++] = order[i];
            } else {
                aimed[i - moved] = order[i];
            }
        }
        BitSet victims = new BitSet();
        victims.set(0, candidates.size());
        spare(victims, aimed, 0, others);
        spare(victims, aimed, others, aimed.length);
        offer(victims);
    }

    /** Spares the same pods as trying one after another would, but a whole run of them with one test. */
    private void spare(BitSet victims, int[] order, int from, int to) {
        for (int i = from; i < to; i++) {
            victims.clear(order[i]);
        }
        if (from == to || fitsWithout.test(victims)) {
            return;
        }
        for (int i = from; i < to; i++) {
            victims.set(order[i]);
        }
        if (to - from > 1) {
            int middle = (from + to) >>> 1;
            spare(victims, order, from, middle);
            spare(victims, order, middle, to);
        }
    }

    private int[] inSparingOrder(int[] pods) {
        Comparator<Integer> spareFirst = Comparator.comparing(
                        (Integer pod) -> candidates.get(pod).leaving())
                .thenComparing(pod -> !ranking.breaksABudgetAlone(pod))
                .thenComparingInt(ranking::rank);
        return IntStream.of(pods)
                .boxed()
                .sorted(spareFirst)
                .mapToInt(Integer::intValue)
                .toArray();
    }

    private void offer(BitSet victims) {
        VictimRanking.VictimCost harm = ranking.of(victims);
        if (harm.isLessThan(least)) {
            least = harm;
            best.clear();
            best.or(victims);
        }
    }
}
