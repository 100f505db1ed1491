package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Need;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.explain.Explanation.BarrierCount;
import io.gpuberth.report.explain.Explanation.PodCause;
import io.gpuberth.report.explain.Explanation.PodVerdict;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The verdict on a waiting pod and its reason, from which every list and explanation takes its words.
 *
 * @param results nearest first
 */
record Diagnosis(
        PodInfo pod, PodEvaluation evaluation, List<PodCause> causes, List<NodeResult> results, ClusterCache cache) {

    List<String> fitting() {
        return results.stream().filter(NodeResult::fits).map(NodeResult::name).toList();
    }

    Optional<NodeResult> nearestMiss() {
        return results.stream().findFirst().filter(each -> !each.fits() && !each.lacksTheDevices());
    }

    PodVerdict verdict() {
        if (!causes.isEmpty() || fitting().isEmpty()) {
            return PodVerdict.BLOCKED;
        }
        return doubt().isPresent() ? PodVerdict.UNKNOWN : PodVerdict.FITS;
    }

    /** Without a capital or a full stop. */
    String reason() {
        if (!causes.isEmpty()) {
            return causes.stream().map(PodCause::message).collect(Collectors.joining(", and "));
        }
        if (!fitting().isEmpty()) {
            String nodes = Phrases.some(fitting(), 3);
            return doubt().map(doubt -> "it may fit on " + nodes + ", but " + doubt)
                    .orElse("it fits on " + nodes
                            + (pod.facts().unschedulable().isEmpty()
                                    ? ""
                                    : ", and the scheduler has not tried again since that became so"));
        }
        if (results.isEmpty()) {
            return "the cluster has no nodes";
        }
        return nearestMiss()
                .map(NodeResult::causes)
                .orElseGet(() -> (cache.outsideNodes().isEmpty()
                                ? "no node"
                                : "no node within Berth's node-selector "
                                        + Text.quote(cache.nodeSelector().text()))
                        + " has devices of "
                        + pod.demand().needs().stream()
                                .map(Need::resource)
                                .collect(Collectors.joining(" and also of ")));
    }

    String summary() {
        String reason = reason();
        if (!causes.isEmpty()) {
            return "It cannot be placed: " + reason + ".";
        }
        return nearestMiss()
                        .map(nearest -> "No node fits. The nearest miss is " + nearest.name() + ": " + reason)
                        .orElse(Character.toUpperCase(reason.charAt(0)) + reason.substring(1))
                + ".";
    }

    /** Why a node that passes may yet not do. */
    Optional<String> doubt() {
        PodFacts facts = pod.facts();
        if (!facts.waiting().resourceClaims().isEmpty()) {
            return Optional.of("only the scheduler knows whether its resource claims can be met");
        }
        if (results.stream().filter(NodeResult::fits).allMatch(each -> evaluation.usesDra(each.node()))) {
            return Optional.of(
                    "a DRA driver serves the devices there, and only the scheduler knows whether any is free");
        }
        return !facts.unschedulable().isEmpty() && (facts.spec().entangled() || Unjudged.mayBeRepelled(facts, cache))
                ? Optional.of(
                        "the scheduler found no node, and only it judges volumes, host ports, pod affinity and spread")
                : Optional.empty();
    }

    /** How many nodes have each barrier, with those of the nearest node first. */
    List<BarrierCount> tally() {
        Map<Explanation.Barrier, Integer> counts = new LinkedHashMap<>();
        results.forEach(each -> each.barriers().forEach(barrier -> counts.merge(barrier, 1, Integer::sum)));
        List<BarrierCount> tally = new ArrayList<>();
        counts.forEach((barrier, nodes) ->
                tally.add(new BarrierCount(nodes, barrier.code(), barrier.outside(), barrier.message())));
        return tally;
    }
}
