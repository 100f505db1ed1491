package io.gpuberth.scheduler.evaluate;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.model.Preemption;
import io.gpuberth.model.PreemptionPlanner;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Berth's own preemption for one pod: whom to evict, and where. Unlike the scheduler's, it never breaks a budget. */
public final class PreemptionSearch {
    /** By descending priority. Some may be leaving already. */
    public record PreemptionChoice(NodeView node, List<PodInfo> victims) {
        /** To be weighed against what the preempt verb would answer. */
        public Preemption.Eviction eviction() {
            return new Preemption.Eviction(
                    victims.stream()
                            .map(pod -> new Preemption.Candidate(
                                    pod.uid(), pod.priority(), pod.facts().deleting(), Set.of(), Set.of()))
                            .toList(),
                    0);
        }
    }

    private record NodeOccupants(NodeView node, List<EvictionTrial.Occupant> occupants, Set<String> leaving) {
        /** No set of victims here is less important. */
        long lowestPriority() {
            return occupants.stream()
                    .map(EvictionTrial.Occupant::pod)
                    .mapToLong(pod -> leaving.contains(pod.uid()) ? Long.MIN_VALUE : pod.priority())
                    .min()
                    .orElse(Long.MAX_VALUE);
        }
    }

    private final DisruptionBudgetIndex budgets;
    private final Map<String, Integer> disruptionsAllowed;
    private final PodEvaluation evaluation;
    private final PodInfo pod;
    private final Predicate<PodFacts> mayEvict;

    public PreemptionSearch(ClusterCache cache, PodEvaluation evaluation, PodInfo pod, Predicate<PodFacts> mayEvict) {
        this.budgets = new DisruptionBudgetIndex(cache.budgets());
        this.disruptionsAllowed = new HashMap<>(budgets.disruptionsAllowed());
        this.evaluation = evaluation;
        this.pod = pod;
        this.mayEvict = mayEvict;
    }

    /** Why Berth never preempts for the pod, if so. */
    public static Optional<String> ruledOut(PodFacts pod) {
        if (!pod.spec().mayPreempt()) {
            return Optional.of("its preemptionPolicy is Never");
        }
        return pod.gang().isEmpty()
                ? Optional.empty()
                : Optional.of("it starts only with its gang, whose size Berth does not know");
    }

    /** The pods that the pod's required affinity may count on, and whose eviction could so shut it out. */
    public static Predicate<PodFacts> partnersOf(JsonNode manifest) {
        List<List<SelectorRequirement>> terms = manifest.at(
                        "/spec/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution")
                .valueStream()
                .map(term -> SelectorRequirement.of(term.path("labelSelector")))
                .toList();
        return other -> terms.stream().anyMatch(term -> SelectorRequirement.allHold(term, other.labels()));
    }

    public static boolean victimsHaveGone(ClusterCache cache, RoomPlan plan) {
        return plan.victims().stream()
                .allMatch(victim -> cache.pod(victim.pod().ref(), victim.pod().uid()) == null);
    }

    /** Counts evictions that are planned, but that the budgets have yet to show. */
    public PreemptionSearch after(Stream<PodInfo> victims) {
        victims.filter(victim -> !victim.facts().deleting())
                .forEach(victim -> budgets.covering(victim.facts())
                        .forEach(budget -> disruptionsAllowed.merge(budget, -1, Integer::sum)));
        return this;
    }

    /** The pods on the node that plans for other pods will evict. */
    public static Stream<PodInfo> victimsOfOthers(NodeView node, PodInfo pod) {
        if (node.reservations().isEmpty()) {
            return Stream.empty();
        }
        Set<String> uids = node.reservations().stream()
                .map(AssumedPod::pod)
                .filter(other -> !other.uid().equals(pod.uid()))
                .flatMap(other -> RoomPlan.of(other.facts())
                        .or(() -> RoomPlan.of(node.facts())
                                .filter(plan ->
                                        RoomPlan.PodIdentity.of(other.facts()).equals(plan.waiting())))
                        .stream())
                .flatMap(plan -> plan.victimUids().stream())
                .collect(Collectors.toSet());
        return node.boundPods().stream().map(BoundPod::pod).filter(each -> uids.contains(each.uid()));
    }

    /** The nodes must be ones that the scheduler would let the pod use. Empty when no eviction helps. */
    public Optional<PreemptionChoice> choose(Collection<NodeView> nodes) {
        Map<String, NodeOccupants> byName = new HashMap<>();
        Map<String, Long> lowest = new HashMap<>();
        for (NodeView node : nodes) {
            Refusal refusal = evaluation.refusal(node);
            if (refusal == null || refusal.resolvable()) {
                NodeOccupants found = occupants(node);
                if (refusal == null || !found.occupants().isEmpty()) {
                    byName.put(node.name(), found);
                    lowest.put(node.name(), refusal == null ? Long.MIN_VALUE : found.lowestPriority());
                }
            }
        }
        Iterator<PreemptionPlanner.NodeCandidates> likeliestFirst = byName.keySet().stream()
                .sorted(Comparator.<String, Long>comparing(lowest::get).thenComparing(Comparator.naturalOrder()))
                .toList()
                .stream()
                .map(name -> candidates(requireNonNull(byName.get(name))))
                .iterator();
        return PreemptionPlanner.choose(likeliestFirst, disruptionsAllowed).map(chosen -> {
            NodeOccupants node = requireNonNull(byName.get(chosen.node()));
            return new PreemptionChoice(
                    node.node(),
                    chosen.victims().stream()
                            .flatMap(victim -> node.occupants().stream()
                                    .map(EvictionTrial.Occupant::pod)
                                    .filter(each -> each.uid().equals(victim.uid())))
                            .toList());
        });
    }

    private NodeOccupants occupants(NodeView node) {
        Set<String> leaving =
                victimsOfOthers(node, pod).map(PodInfo::uid).collect(Collectors.toCollection(HashSet::new));
        List<EvictionTrial.Occupant> occupants = new ArrayList<>();
        for (BoundPod bound : node.boundPods()) {
            PodInfo other = bound.pod();
            boolean lower = other.priority() < pod.priority() && other.demand().wantsDevices();
            if (lower && other.facts().deleting()) {
                leaving.add(other.uid());
            }
            if (leaving.contains(other.uid()) || (lower && !pod.seeks(other) && isEvictable(other.facts()))) {
                occupants.add(new EvictionTrial.Occupant(other, bound.allocation(), bound.unlocated()));
            }
        }
        return new NodeOccupants(node, occupants, leaving);
    }

    /** The Eviction API refuses a pod under two budgets, and a static pod keeps running when its mirror is deleted. */
    private boolean isEvictable(PodFacts other) {
        boolean isStatic =
                other.controller() != null && other.controller().kind().equals("Node");
        return !isStatic && mayEvict.test(other) && budgets.covering(other).size() <= 1;
    }

    private PreemptionPlanner.NodeCandidates candidates(NodeOccupants node) {
        return new PreemptionPlanner.NodeCandidates(
                node.node().name(),
                node.occupants().stream()
                        .map(each -> each.candidate(
                                node.leaving().contains(each.pod().uid()),
                                budgets.covering(each.pod().facts())))
                        .toList(),
                new EvictionTrial(node.node(), evaluation, pod, node.occupants()));
    }
}
