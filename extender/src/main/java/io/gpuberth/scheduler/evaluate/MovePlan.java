package io.gpuberth.scheduler.evaluate;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Controller;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Grant;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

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
    public record PodMove(PodInfo pod, String from, String to, Allocation devices) {
        /** A plan must fit an annotation. */
        private static final int MOST_WAITING_SIBLINGS = 30;

        /** @param pods all that its controller has now, and any others */
        public RoomPlan.Victim victim(Stream<PodFacts> pods) {
            Controller controller = requireNonNull(pod.facts().controller());
            List<PodFacts> siblings =
                    pods.filter(other -> controller.equals(other.controller())).toList();
            long newest = siblings.stream()
                    .filter(PodFacts::bound)
                    .mapToLong(PodFacts::created)
                    .max()
                    .orElse(0);
            List<String> waiting = siblings.stream()
                    .filter(other -> !other.bound() && other.created() <= newest)
                    .map(PodFacts::uid)
                    .sorted()
                    .limit(MOST_WAITING_SIBLINGS)
                    .toList();
            boolean allSteered = pod.demand().needs().stream()
                    .noneMatch(need -> devices.of(need.resource()).isEmpty());
            List<String> ids =
                    devices.grants().stream().map(Grant::device).distinct().toList();
            return new RoomPlan.Victim(
                    RoomPlan.PodIdentity.of(pod.facts()),
                    new RoomPlan.Replacement(controller.uid(), newest, waiting, to, allSteered ? ids : List.of()));
        }
    }

    /** The moves as runs of consecutive ones off one node. Each run becomes one {@link RoomPlan}. */
    public List<List<PodMove>> runs() {
        List<List<PodMove>> runs = new ArrayList<>();
        for (int at = 0; at < moves.size(); at++) {
            if (at == 0 || !moves.get(at).from().equals(moves.get(at - 1).from())) {
                runs.add(new ArrayList<>());
            }
            runs.get(runs.size() - 1).add(moves.get(at));
        }
        return runs;
    }

    /** Whether the waiting pod fits once this run is made. An earlier run off the same node frees only part of its room. */
    public boolean completesRoom(List<PodMove> run) {
        return moves.stream()
                .filter(move -> move.from().equals(roomOn))
                .reduce((earlier, later) -> later)
                .filter(run::contains)
                .isPresent();
    }

    public record StayingPod(PodInfo pod, StayReason reason) {}
}
