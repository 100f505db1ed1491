package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Preemption;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.EvictionTrial.Occupant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The preempt verb for one pod. The scheduler chose victims by node totals, which may free nothing on any one device,
 * and it checks nothing of the reply. So each answer must also free all that the scheduler's own victims did.
 */
public final class VictimSearch {
    /** No budget has this key, so it allows no disruption. */
    private static final String UNKNOWN_BUDGET = "";

    private final DisruptionBudgetIndex budgets;
    private final PodEvaluation evaluation;
    private final PodInfo pod;

    public VictimSearch(ClusterCache cache, PodEvaluation evaluation, PodInfo pod) {
        this.budgets = new DisruptionBudgetIndex(cache.budgets());
        this.evaluation = evaluation;
        this.pod = pod;
    }

    /** Empty when no eviction helps. {@code proposed} holds the UIDs of the scheduler's victims. */
    public Optional<Preemption.Eviction> choose(NodeView node, Set<String> proposed) {
        Set<String> unknown = new LinkedHashSet<>(proposed);
        List<Occupant> lower = new ArrayList<>();
        // Berth cannot tell what else the scheduler's victims were in the way of, so then it only adds to them.
        boolean keepProposed = !pod.managed() || pod.facts().spec().entangled();
        boolean proposedMustStay = false;
        for (Occupant occupant : occupants(node, pod, proposed)) {
            boolean isProposed = unknown.remove(occupant.pod().uid());
            keepProposed |= isProposed && occupant.pod().facts().spec().repels();
            // The pod may need its partner to stay, and the search takes one more victim never to hurt.
            if (occupant.pod().priority() < pod.priority() && !pod.seeks(occupant.pod())) {
                lower.add(occupant);
            } else {
                proposedMustStay |= isProposed;
            }
        }
        // A victim that this replica has not seen shows that its totals are not the scheduler's.
        keepProposed |= !unknown.isEmpty();
        if (keepProposed && proposedMustStay) {
            return Optional.empty();
        }
        List<Preemption.Candidate> candidates = new ArrayList<>();
        lower.forEach(occupant -> candidates.add(
                candidate(occupant, budgets.covering(occupant.pod().facts()))));
        unknown.forEach(uid -> candidates.add(atWorst(uid)));
        BitSet required = new BitSet();
        for (int at = 0; keepProposed && at < candidates.size(); at++) {
            required.set(at, proposed.contains(candidates.get(at).uid()));
        }
        return Preemption.chooseByPosition(
                candidates, required, budgets.disruptionsAllowed(), new EvictionTrial(node, evaluation, pod, lower));
    }

    /**
     * The bound pods, of those that {@code mayEnd}, whose end would make room. Priorities and budgets rule none out,
     * since {@code explain} asks whose end would help, not whom the scheduler may evict. Empty if nobody's would.
     */
    public static List<PodInfo> podsInTheWay(
            NodeView node, PodEvaluation evaluation, PodInfo pod, Predicate<PodInfo> mayEnd) {
        List<Occupant> occupants = occupants(node, pod, Set.of()).stream()
                .filter(each -> mayEnd.test(each.pod()) && !pod.seeks(each.pod()))
                .toList();
        List<Preemption.Candidate> candidates =
                occupants.stream().map(each -> candidate(each, Set.of())).toList();
        EvictionTrial trial = new EvictionTrial(node, evaluation, pod, occupants);
        return Preemption.chooseByPosition(candidates, new BitSet(), Map.of(), trial).stream()
                .flatMap(eviction -> eviction.victims().stream())
                .map(victim -> occupants.get(candidates.indexOf(victim)).pod())
                .toList();
    }

    /** A pod whose bind is under way can be a victim only if the scheduler has shown that it knows it. */
    private static List<Occupant> occupants(NodeView node, PodInfo pod, Set<String> proposed) {
        List<Occupant> occupants = new ArrayList<>();
        node.boundPods()
                .forEach(boundPod ->
                        occupants.add(new Occupant(boundPod.pod(), boundPod.allocation(), boundPod.unlocated())));
        node.assumedPods().stream()
                .filter(assumed -> proposed.contains(assumed.pod().uid())
                        && !assumed.pod().uid().equals(pod.uid()))
                .forEach(assumed -> occupants.add(new Occupant(assumed.pod(), assumed.plan(), List.of())));
        return occupants;
    }

    private static Preemption.Candidate candidate(Occupant occupant, Set<String> budgets) {
        return occupant.candidate(occupant.pod().facts().deleting(), budgets);
    }

    /** An unknown victim is listed first and counts as breaking a budget, so that other nodes are preferred. */
    private Preemption.Candidate atWorst(String uid) {
        return new Preemption.Candidate(uid, pod.priority(), false, Set.of(UNKNOWN_BUDGET), Set.of());
    }
}
