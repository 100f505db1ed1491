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

    /** The order of the victims in an answer. */
    public static final Comparator<Candidate> MOST_IMPORTANT_FIRST =
            Comparator.comparingInt(Candidate::priority).reversed().thenComparing(Candidate::uid);

    private final List<Candidate> candidates;
    private final BitSet required;
    private final Predicate<BitSet> fitsWithout;
    private final VictimRanking ranking;
    private final BitSet best = new BitSet();
    private VictimRanking.VictimCost least;

    private Preemption(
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
        return new Preemption(candidates, required, disruptionsAllowed, fitsWithout).choose();
    }

    private Optional<Eviction> choose() {
        if (!fitsWithout.test(best)) {
            return Optional.empty();
        }
        int[] optional = IntStream.range(0, candidates.size())
                .filter(i -> !required.get(i))
                .toArray();
        if (optional.length <= EXHAUSTIVE_UP_TO) {
            tryEverySet(optional);
        } else {
            tryDeviceByDevice(inSparingOrder(optional));
        }
        List<Candidate> victims = best.stream()
                .mapToObj(candidates::get)
                .sorted(MOST_IMPORTANT_FIRST)
                .toList();
        return Optional.of(new Eviction(victims, least.violations()));
    }

    private void tryEverySet(int[] optional) {
        BitSet victims = (BitSet) required.clone();
        for (int bits = 0; bits < 1 << optional.length; bits++) {
            for (int i = 0; i < optional.length; i++) {
                victims.set(optional[i], (bits >> i & 1) == 1);
            }
            if (ranking.of(victims).isLessThan(least) && fitsWithout.test(victims)) {
                offer(victims);
            }
        }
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
