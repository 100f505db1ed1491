package io.gpuberth.explain;

import io.gpuberth.cluster.PodSpec;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.Judge;
import io.gpuberth.inventory.NodeSlot;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Messages;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A device pod with no node, and Berth's side of why. Unlike an {@link Explanation}, it needs no call to the API server. */
public record Waiting(String namespace, String name, List<Explanation.Asked> asks, String reason) {

    /** Sorted by namespace and name. */
    public static List<KnownPod> pods(Inventory inventory) {
        return inventory.pods().stream()
                .filter(pod ->
                        pod.managed() && !pod.facts().bound() && !pod.facts().deleting())
                .sorted(Comparator.comparing((KnownPod pod) -> pod.facts().namespace())
                        .thenComparing(pod -> pod.facts().name()))
                .toList();
    }

    public static List<Waiting> describe(List<KnownPod> pods, Inventory inventory, Judge judge) {
        record Alike(String namespace, PodSpec spec, Demand demand, String fault) {}
        Map<Alike, String> reasons = new HashMap<>();
        return pods.stream()
                .map(pod -> new Waiting(
                        pod.facts().namespace(),
                        pod.facts().name(),
                        Explanation.Asked.by(pod.facts()),
                        reasons.computeIfAbsent(
                                new Alike(pod.facts().namespace(), pod.facts().spec(), pod.demand(), pod.fault()),
                                unused -> reason(pod, inventory, judge))))
                .toList();
    }

    private static String reason(KnownPod pod, Inventory inventory, Judge judge) {
        if (!pod.fault().isEmpty()) {
            return pod.fault();
        }
        Judge.Hearing hearing = judge.hear(pod);
        Refusal nearest = null;
        for (NodeSlot slot : inventory.slots()) {
            Refusal refusal = hearing.refusal(slot);
            if (refusal == null) {
                return "a node has room on its devices, so the cause is outside Berth";
            }
            nearest = nearest == null || refusal.reason().compareTo(nearest.reason()) > 0 ? refusal : nearest;
        }
        if (nearest == null) {
            return "the cluster has no nodes";
        }
        return nearest.reason() == Reason.NO_DEVICES
                ? "no node has " + nearest.resource() + " devices"
                : Spelling.withoutAdvice(Messages.of(nearest));
    }
}
