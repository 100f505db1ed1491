package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.scheduler.bind.stored.RoomPlan;

/** Room that a preemption or a move keeps for a pod would be lost without the quota to use it, so that is kept too. */
record KeptQuota(PodGroups groups, MovingPods movingPods) {
    /** As on the devices, a reservation yields to a higher priority, and of two equals neither shuts the other out. */
    boolean isKeptFrom(AssumedPod reservation, PodInfo pod) {
        if (AssumedPod.standsFor(reservation.pod(), pod) || groups.isPromised(pod)) {
            return false;
        }
        boolean hasOwnRoom = !RoomPlan.nominatedNode(pod.facts()).isEmpty()
                || !movingPods.plannedNode(pod).isEmpty();
        return reservation.pod().priority() >= pod.priority() + (hasOwnRoom ? 1L : 0L);
    }
}
