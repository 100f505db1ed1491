package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.VictimSearch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Finds pods whose end is enough: for room on a node, and for the namespace's quota wherever they run. */
final class EndingPods {
    /** Trying to spare each of more pods would take too long, and the list is true without. */
    private static final int MOST_RECHECKED = 32;

    private EndingPods() {}

    /** Empty if the pod fits as it is, or if no pods' end would do. */
    static List<RemedyStep> on(NodeView known, Scenario scenario) {
        PodInfo pod = scenario.pod();
        TrialCluster cluster = scenario.cluster();
        PodTrial withoutQuota = scenario.raisingQuota().trial();
        NodeResult room = withoutQuota.on(known);
        if (!room.isEligible()) {
            return List.of();
        }
        // A pod without devices can be in the way only of the scheduler's totals.
        List<PodInfo> ending = new ArrayList<>(
                room.fits()
                        ? List.of()
                        : VictimSearch.podsInTheWay(
                                room.node(),
                                withoutQuota.evaluation(),
                                pod,
                                other -> !cluster.isAdded(other.facts())
                                        && (other.demand().wantsDevices() || !room.passesScheduler())));
        if (!room.fits() && ending.isEmpty()) {
            return List.of();
        }
        if (fits(known, scenario, ending)) {
            return steps(ending);
        }

        Scenario rest = scenario.on(without(cluster, ending));
        for (PodInfo other : scenario.raisesQuota() ? List.<PodInfo>of() : charged(rest)) {
            rest.cluster().end(other);
            ending.add(other);
            if (rest.trial().on(known).fits()) {
                return steps(needed(known, scenario, ending));
            }
        }
        return List.of();
    }

    /** The pods that are charged to the pod's quotas, the largest first. */
    private static List<PodInfo> charged(Scenario scenario) {
        TrialCluster cluster = scenario.cluster();
        PodInfo pod = scenario.pod();
        Map<PodInfo, Double> freed = new HashMap<>();
        for (NodeView node :
                cluster.cache().quotas().limits(pod) ? cluster.cache().allViews() : List.<NodeView>of()) {
            for (BoundPod other : cluster.view(node).boundPods()) {
                if (other.pod().facts().namespace().equals(pod.facts().namespace())
                        && !pod.seeks(other.pod())
                        && !cluster.isAdded(other.pod().facts())) {
                    freed.put(other.pod(), cluster.quotas().freedFor(pod, other, node.idle()));
                }
            }
        }
        return freed.entrySet().stream()
                .filter(each -> each.getValue() > 0)
                .sorted(Map.Entry.<PodInfo, Double>comparingByValue()
                        .reversed()
                        .thenComparing(each -> each.getKey().facts().name()))
                .map(Map.Entry::getKey)
                .toList();
    }

    private static List<PodInfo> needed(NodeView node, Scenario scenario, List<PodInfo> enough) {
        List<PodInfo> needed = enough;
        for (PodInfo spared : enough.size() > MOST_RECHECKED ? List.<PodInfo>of() : enough) {
            List<PodInfo> fewer = needed.stream()
                    .filter(each -> !each.uid().equals(spared.uid()))
                    .toList();
            needed = fits(node, scenario, fewer) ? fewer : needed;
        }
        return needed;
    }

    private static boolean fits(NodeView node, Scenario scenario, List<PodInfo> ending) {
        return scenario.on(without(scenario.cluster(), ending)).trial().on(node).fits();
    }

    private static TrialCluster without(TrialCluster cluster, List<PodInfo> pods) {
        TrialCluster copy = cluster.copy();
        pods.forEach(copy::end);
        return copy;
    }

    private static List<RemedyStep> steps(List<PodInfo> pods) {
        return pods.stream()
                .map(each -> each.facts().ref().key())
                .sorted()
                .map(key -> RemedyStep.of(RemedyStep.StepAction.END_POD, key))
                .toList();
    }
}
