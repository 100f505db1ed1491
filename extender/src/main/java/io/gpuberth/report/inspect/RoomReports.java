package io.gpuberth.report.inspect;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Plugin;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.inspect.NodeReport.PlannedEviction;
import io.gpuberth.report.inspect.NodeReport.Reservation;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The room that is kept on a node, and the pods that are to leave it. With a namespace, only its pods are named. */
record RoomReports(NodeView node, String namespace) {
    private static final int MOST_IDS = 3;

    List<Reservation> reservations() {
        return node.reservations().stream()
                .filter(reserved -> isNamed(reserved.pod().facts().namespace()))
                .map(this::reservation)
                .toList();
    }

    List<PlannedEviction> evictions() {
        List<PlannedEviction> evictions = new ArrayList<>();
        RoomPlan.of(node.facts())
                .filter(RoomPlan::approved)
                .ifPresent(plan -> evictions.addAll(evictions(plan, Long.MAX_VALUE)));
        for (AssumedPod reserved : node.reservations()) {
            // A pod's owner can write its plan, and the executor would evict none of the same priority or higher.
            RoomPlan.of(reserved.pod().facts())
                    .ifPresent(plan ->
                            evictions.addAll(evictions(plan, reserved.pod().priority())));
        }
        return evictions;
    }

    private Reservation reservation(AssumedPod reserved) {
        PodFacts pod = reserved.pod().facts();
        List<String> devices = node.idle().pools().stream()
                .filter(pool -> pool.plugin().is(Plugin.Trait.STEERABLE))
                .flatMap(pool -> reserved.plan().footprint(pool.resource()).keySet().stream())
                .sorted()
                .toList();
        String message = (node.offered().holds(reserved.plan()) ? "room is kept" : "room is being made")
                + (devices.isEmpty()
                        ? ""
                        : (devices.size() == 1 ? " on device " : " on devices ") + Phrases.some(devices, MOST_IDS))
                + (pod.bound() ? " for the replacement of " : " for ")
                + pod.ref();
        return new Reservation(pod.namespace(), pod.name(), pod.bound(), devices, message);
    }

    private List<PlannedEviction> evictions(RoomPlan plan, long belowPriority) {
        return plan.victims().stream()
                .flatMap(victim -> node.boundPods().stream()
                        .map(BoundPod::pod)
                        .filter(pod -> pod.uid().equals(victim.pod().uid()) && pod.priority() < belowPriority)
                        .map(PodInfo::facts)
                        .filter(pod -> isNamed(pod.namespace()))
                        .map(pod -> eviction(pod, plan.cause(), victim.replacement())))
                .toList();
    }

    private static PlannedEviction eviction(
            PodFacts pod, RoomPlan.PlanCause cause, RoomPlan.@Nullable Replacement replacement) {
        String to = replacement == null ? "" : replacement.node();
        String why = switch (cause) {
            case PREEMPTION -> "for a pod of higher priority";
            case DEFRAG, AUTOMATIC_DEFRAG -> "to gather free room";
            case DRAIN -> "because its device is being drained";
        };
        return new PlannedEviction(
                pod.namespace(),
                pod.name(),
                cause,
                to,
                pod.ref() + (to.isEmpty() ? " is to leave " : " is to move to " + Text.line(to, 253) + ", ") + why);
    }

    private boolean isNamed(String podNamespace) {
        return namespace.isEmpty() || namespace.equals(podNamespace);
    }
}
