package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import java.util.List;

/**
 * Which pods move where. It is a plain value: making it changed nothing.
 *
 * @param moves in order; each fits once the earlier ones are made
 * @param emptiedNodes sorted; those on which no pod holds a device afterwards, and one did before
 * @param freedDevices how many more usable devices are then on such nodes
 * @param roomOn the node that then fits the waiting pod; empty if there is no such pod or node
 * @param searchCut a better plan for the waiting pod may exist beyond the search's limit
 * @param staying the pods that hold devices and may not move
 */
public record MovePlan(
        List<PodMove> moves,
        List<String> emptiedNodes,
        int freedDevices,
        String roomOn,
        boolean searchCut,
        List<StayingPod> staying) {
    /** @param devices what the replacement would get; none of those that the kubelet picks */
    public record PodMove(PodInfo pod, String from, String to, Allocation devices) {}

    public record StayingPod(PodInfo pod, StayReason reason) {}
}
