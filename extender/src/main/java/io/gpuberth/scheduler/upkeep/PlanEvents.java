package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The Events of a {@link RoomPlan}. Every replica words them alike, so each is recorded once. */
public final class PlanEvents {
    public static final String ABANDONED = "RoomPlanAbandoned";

    private PlanEvents() {}

    /** The victims and the waiting pod each learn the other's name. */
    static List<Event> evicting(RoomPlan plan, List<PodInfo> victims) {
        RoomPlan.PodIdentity waiting = plan.waiting();
        boolean preempts = plan.cause() == RoomPlan.PlanCause.PREEMPTION;
        String purpose = waiting != null
                ? "to make room for " + waiting.ref() + (preempts ? ", which has a higher priority" : "")
                : plan.cause() == RoomPlan.PlanCause.DRAIN
                        ? "because its device is being drained"
                        : "to leave GPUs wholly idle";
        List<Event> events = new ArrayList<>();
        for (PodInfo victim : victims) {
            events.add(Event.normal(
                    victim.facts().ref(),
                    victim.uid(),
                    preempts ? "Preempted" : "Moved",
                    "Evicted from node " + victim.facts().node() + " " + purpose));
            if (waiting != null) {
                events.add(Event.normal(
                        waiting.ref(),
                        waiting.uid(),
                        preempts ? "Preempting" : "MakingRoom",
                        "Evicting " + victim.facts().ref() + " to make room on node "
                                + victim.facts().node()));
            }
        }
        return events;
    }

    static Event abandoned(RoomPlan plan, ObjectRef holder, String reason) {
        return new Event(
                Event.EventType.WARNING,
                holder,
                plan.uid(),
                ABANDONED,
                "Gave up making room on node " + plan.node() + ": " + reason,
                Long.toString(plan.at()));
    }

    /** An Event is a courtesy, so its failure stops nothing. */
    static CompletableFuture<Boolean> record(Cluster cluster, Event event) {
        return cluster.record(event).handle((recorded, failure) -> failure == null);
    }
}
