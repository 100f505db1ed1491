package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the pods that are on their way to a node are expected to go. */
final class AssumedPods {
    record AssumedState(List<AssumedPod> assumedPods, NodeState state) {}

    /** Every replica ranks rivals alike, so they agree on whose plan stands. */
    private static final Comparator<PodInfo> FIRST_SERVED = Comparator.comparingInt(PodInfo::priority)
            .reversed()
            .thenComparingLong(pod -> RoomPlan.turnOf(pod.facts()));

    private AssumedPods() {}

    /**
     * A plan stands for as long as it fits, so that binds which arrive out of order still leave each other the room
     * that filter saw. A pod that no longer fits is not assumed: its bind is about to fail.
     *
     * @param promised those of the pods that a started group counts on, and that so go first
     * @param plannedDevices the ids that such a pod takes if it can; empty for any
     */
    static AssumedState assume(
            NodeState bound,
            List<BoundPod> boundPods,
            List<PodInfo> promised,
            Function<PodInfo, Set<String>> plannedDevices,
            List<PodInfo> pods,
            List<AssumedPod> earlier,
            Policies policies) {
        if (pods.isEmpty()) {
            return new AssumedState(List.of(), bound);
        }
        Map<String, AssumedPod> earlierByUid = new HashMap<>();
        earlier.forEach(assumed -> earlierByUid.put(assumed.pod().uid(), assumed));
        List<AssumedPod> assumedPods = new ArrayList<>();
        NodeState state = bound;
        for (List<PodInfo> batch : List.of(
                promised, pods.stream().filter(pod -> !promised.contains(pod)).toList())) {
            List<PodInfo> unplanned = new ArrayList<>();
            for (PodInfo pod : batch) {
                AssumedPod old = earlierByUid.get(pod.uid());
                Set<String> ids = promised.contains(pod) ? plannedDevices.apply(pod) : Set.of();
                if (!ids.isEmpty()
                        && policies.place(
                                        state,
                                        Neighbour.affinity(pod, boundPods, assumedPods)
                                                .narrow(state, pod.demand().onlyOn(ids)))
                                instanceof Allocation planned) {
                    assumedPods.add(new AssumedPod(pod, planned));
                    state = state.with(planned, pod.demand().host());
                } else if (old != null
                        && old.pod().demand().equals(pod.demand())
                        && state.holds(old.plan())
                        && Neighbour.affinity(pod, boundPods, assumedPods).allows(state, old.plan())) {
                    assumedPods.add(new AssumedPod(pod, old.plan()));
                    state = old.addTo(state);
                } else {
                    unplanned.add(pod);
                }
            }
            for (PodInfo pod : unplanned) {
                if (place(pod, state, boundPods, assumedPods, policies) instanceof Allocation plan) {
                    assumedPods.add(new AssumedPod(pod, plan));
                    state = state.with(plan, pod.demand().host());
                }
            }
        }
        return new AssumedState(List.copyOf(assumedPods), state);
    }

    /**
     * A nominated pod's room includes what terminating pods and its victims still hold. It keeps clear of assumed pods
     * where it can, but gives way only to those of higher priority, or whose own preemption here came first. The others
     * are the very binds that it must be kept from.
     */
    static List<AssumedPod> reservations(
            String node,
            NodeState idle,
            List<BoundPod> boundPods,
            List<AssumedPod> assumedPods,
            Collection<PodInfo> nominated,
            @Nullable RoomPlan moves,
            Policies policies) {
        if (nominated.isEmpty()) {
            return List.of();
        }
        Set<String> victims = new HashSet<>();
        List<AssumedPod> reservations = new ArrayList<>();
        for (PodInfo pod : nominated.stream().sorted(FIRST_SERVED).toList()) {
            Set<String> ownVictims = RoomPlan.of(pod.facts())
                    .or(() -> Optional.ofNullable(moves)
                            .filter(plan -> pod.facts().bound()
                                    || RoomPlan.PodIdentity.of(pod.facts()).equals(plan.waiting())))
                    .map(RoomPlan::victimUids)
                    .orElse(Set.of());
            List<List<BoundPod>> outlooks = outlooks(
                    pod,
                    boundPods.stream()
                            .filter(each -> !victims.contains(each.pod().uid())
                                    && !ownVictims.contains(each.pod().uid()))
                            .toList());
            List<AssumedPod> higher = assumedPods.stream()
                    .filter(assumed -> assumed.pod().priority() > pod.priority()
                            || (RoomPlan.of(assumed.pod().facts())
                                            .filter(plan -> plan.node().equals(node))
                                            .isPresent()
                                    && FIRST_SERVED.compare(assumed.pod(), pod) < 0))
                    .toList();
            Optional<Allocation> room = firstRoom(
                            pod, idle, outlooks, Stream.concat(reservations.stream(), assumedPods.stream()), policies)
                    .or(() -> firstRoom(
                            pod, idle, outlooks, Stream.concat(reservations.stream(), higher.stream()), policies));
            if (room.isPresent()) {
                reservations.add(new AssumedPod(pod, room.get()));
                victims.addAll(ownVictims);
            }
        }
        return List.copyOf(reservations);
    }

    /**
     * Who may be left on the node, the surest first. A terminating pod that is no victim may take hours to end, and room
     * that is kept behind it would leave the victims' room to others.
     */
    private static List<List<BoundPod>> outlooks(PodInfo pod, List<BoundPod> others) {
        List<BoundPod> withoutLower = others.stream()
                .filter(each -> !each.pod().facts().deleting() || each.pod().priority() >= pod.priority())
                .toList();
        List<BoundPod> running =
                others.stream().filter(each -> !each.pod().facts().deleting()).toList();
        return Stream.of(others, withoutLower, running).distinct().toList();
    }

    private static Optional<Allocation> firstRoom(
            PodInfo pod, NodeState idle, List<List<BoundPod>> outlooks, Stream<AssumedPod> counted, Policies policies) {
        List<AssumedPod> coming = counted.toList();
        for (List<BoundPod> staying : outlooks) {
            NodeState state = NodeView.add(NodeView.withBoundPods(idle, staying), coming.stream());
            if (place(pod, state, staying, coming, policies) instanceof Allocation room) {
                return Optional.of(room);
            }
        }
        return Optional.empty();
    }

    /** {@code state} holds the bound and the assumed pods. */
    private static Outcome place(
            PodInfo pod, NodeState state, List<BoundPod> bound, List<AssumedPod> assumed, Policies policies) {
        return policies.place(state, Neighbour.affinity(pod, bound, assumed).narrow(state, pod.demand()));
    }
}
