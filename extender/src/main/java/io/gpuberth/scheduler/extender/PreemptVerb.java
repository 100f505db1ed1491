package io.gpuberth.scheduler.extender;

import static java.util.Objects.requireNonNullElse;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.BadInput;
import io.gpuberth.model.Preemption;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PreemptionSearch;
import io.gpuberth.scheduler.evaluate.VictimSearch;
import io.gpuberth.scheduler.extender.ExtenderPreemptionArgs.MetaPod;
import io.gpuberth.scheduler.extender.ExtenderPreemptionArgs.ProposedVictims;
import io.gpuberth.scheduler.upkeep.Preemptor;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Corrects the scheduler's victims. A node is left out when no eviction helps there, or none is needed. */
final class PreemptVerb {
    record ExtenderPreemptionResult(Map<String, MetaVictims> nodeNameToMetaVictims) {}

    record MetaVictims(int numPDBViolations, List<MetaPod> pods) {}

    private final ClusterCache cache;
    private final NodeEvaluator evaluator;

    private final Preemptor preemptor;

    PreemptVerb(ClusterCache cache, NodeEvaluator evaluator, Preemptor preemptor) {
        this.preemptor = preemptor;
        this.cache = cache;
        this.evaluator = evaluator;
    }

    ExtenderPreemptionResult answer(ExtenderPreemptionArgs args, PodInfo pod) {
        Map<String, ProposedVictims> proposed =
                args.nodeNameToMetaVictims() != null ? args.nodeNameToMetaVictims() : args.nodeNameToVictims();
        if (proposed == null) {
            throw new BadInput("the request has neither NodeNameToMetaVictims nor NodeNameToVictims");
        }
        PodInfo watched = requireNonNullElse(cache.pod(pod.facts().ref(), pod.uid()), pod);
        Optional<RoomPlan> plan = RoomPlan.of(watched.facts()).or(() -> RoomPlan.of(pod.facts()));
        if (plan.isPresent() && PreemptionSearch.victimsHaveGone(cache, plan.get())) {
            // Pods without devices may have taken the CPU or memory of the room that was made.
            ProposedVictims there = proposed.get(plan.get().node());
            proposed = there == null ? Map.of() : Map.of(plan.get().node(), there);
        } else if (plan.isPresent() || !cache.movingPods().plannedNode(watched).isEmpty()) {
            // Berth is making room for it already, and one set of victims is enough.
            return new ExtenderPreemptionResult(Map.of());
        }
        if (cache.groups().starting(pod).isPresent()) {
            // Room for one member alone would start nothing.
            return new ExtenderPreemptionResult(Map.of());
        }
        VictimSearch search = new VictimSearch(cache, evaluator.evaluate(pod), pod);
        Map<String, Preemption.Eviction> chosen = new LinkedHashMap<>();
        proposed.forEach((name, victims) -> Optional.ofNullable(cache.view(name))
                .flatMap(node -> search.choose(node, uids(victims)))
                .filter(eviction -> !eviction.victims().isEmpty())
                .ifPresent(eviction -> chosen.put(name, eviction)));
        Map<String, MetaVictims> answer = new LinkedHashMap<>();
        if (!chosen.isEmpty() && preemptor.leavesToScheduler(pod, chosen)) {
            chosen.forEach((name, eviction) -> answer.put(name, metaVictims(eviction)));
        }
        return new ExtenderPreemptionResult(answer);
    }

    private static Set<String> uids(ProposedVictims victims) {
        Set<String> uids = new LinkedHashSet<>();
        victims.pods().forEach(victim -> uids.add(victim.podUid()));
        return uids;
    }

    private static MetaVictims metaVictims(Preemption.Eviction eviction) {
        return new MetaVictims(
                eviction.budgetViolations(),
                eviction.victims().stream()
                        .map(victim -> new MetaPod(victim.uid()))
                        .toList());
    }
}
