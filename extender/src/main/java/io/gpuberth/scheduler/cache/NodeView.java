package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One node at one moment. Immutable.
 *
 * @param idle with no pods
 * @param bound with its bound pods
 * @param offered with its bound and assumed pods
 * @param index small, and unique among the current nodes, for use in arrays and bit sets
 * @param createdAt the cache's revision when the node appeared
 * @param changedAt the cache's revision when this view was built
 * @param generation changes exactly when {@code offered} does, and is unique across nodes
 * @param assumedPods pods whose bind is under way, or for which room is held until it begins
 * @param heldUids which of them are held
 * @param reservations pods for which a preemption or a move makes room here
 * @param faults what is wrong with the node's own inventory
 * @param annotationsToWrite annotations that the node should carry and does not; empty text removes one
 * @param served whether it is within the setting node-selector
 * @param draResources the managed resources that a DRA driver serves here, and that have no pool
 * @param repels whether a bound or assumed pod has device anti-affinity
 */
public record NodeView(
        NodeFacts facts,
        NodeState idle,
        NodeState bound,
        NodeState offered,
        int index,
        long createdAt,
        long changedAt,
        long generation,
        List<BoundPod> boundPods,
        List<AssumedPod> assumedPods,
        Set<String> heldUids,
        List<AssumedPod> reservations,
        PendingHandOffs handOffs,
        List<String> faults,
        Map<String, String> annotationsToWrite,
        boolean served,
        Set<String> draResources,
        boolean repels) {

    /** The index of a view that was made for one request. */
    public static final int NOT_CACHED = -1;

    public String name() {
        return facts.name();
    }

    /** Whether nothing is under way, so that the node looks the same to every pod. */
    public boolean noBindInFlight() {
        return assumedPods.isEmpty() && reservations.isEmpty() && handOffs.isClear();
    }

    /** The node as offered to this pod, which is not in its own way. */
    public NodeState offeredTo(PodInfo pod) {
        return !assumedPods.isEmpty() && assumedPods.stream().anyMatch(assumed -> isOf(assumed, pod))
                ? withAssumedPods(bound, pod)
                : offered;
    }

    /** The state with every other assumed pod added. */
    public NodeState withAssumedPods(NodeState state, PodInfo except) {
        return add(state, assumedPods.stream().filter(assumed -> !isOf(assumed, except)));
    }

    /** The state with every other pod added for which room is held. */
    public NodeState withHeldPods(NodeState state, PodInfo except) {
        return add(
                state,
                assumedPods.stream()
                        .filter(assumed -> !isOf(assumed, except)
                                && heldUids.contains(assumed.pod().uid())));
    }

    /** The state with the room added that nominated pods keep from this one, which yield only to higher priority. */
    public NodeState withReservations(NodeState state, PodInfo against) {
        return reservations.isEmpty() ? state : add(state, reservationsAgainst(against));
    }

    /** The nominated pods whose room is kept from this one. */
    public Stream<AssumedPod> reservationsAgainst(PodInfo against) {
        // Of equals that were both nominated, neither shuts the other out.
        long least = against.priority() + (against.facts().nominatedNode().equals(name()) ? 1L : 0L);
        return reservations.stream()
                .filter(assumed -> !isOf(assumed, against) && assumed.pod().priority() >= least);
    }

    /** The room that is kept here for the pod, or for the moving pod that it replaces. */
    public Optional<AssumedPod> reservationOf(PodInfo pod) {
        return reservations.stream().filter(reserved -> isOf(reserved, pod)).findFirst();
    }

    /** The pods on one device, and what each holds there. */
    public Map<PodInfo, Load> podsOn(Pool pool, Device device) {
        Map<PodInfo, Load> loads = new LinkedHashMap<>();
        for (BoundPod boundPod : boundPods) {
            Load load = boundPod.allocation().footprint(pool.resource()).get(device.id());
            if (load != null) {
                loads.put(boundPod.pod(), load);
            }
        }
        return loads;
    }

    /** The advertised resources whose totals, as the scheduler counts them, leave no room for the pod. Sorted. */
    public List<String> lacking(PodInfo pod) {
        List<PodInfo> all = new ArrayList<>(List.of(pod));
        boundPods.stream()
                .map(BoundPod::pod)
                .filter(other -> !other.uid().equals(pod.uid()))
                .forEach(all::add);
        return facts.allocatable().keySet().stream()
                .filter(resource -> pod.facts().spec().request(resource) > 0)
                .filter(resource -> all.stream()
                                .mapToLong(each -> each.facts().spec().request(resource))
                                .sum()
                        > facts.allocatable(resource))
                .sorted()
                .toList();
    }

    /** Whether the node has each extended resource that the pod requests and Berth does not manage, such as RDMA. */
    public boolean advertisesUnmanagedResources(PodInfo pod, Vendors vendors) {
        PodSpec spec = pod.facts().spec();
        return spec.extendedResources().stream()
                .allMatch(resource -> spec.request(resource) == 0
                        || vendors.manages(resource)
                        || facts.allocatable().containsKey(resource));
    }

    /** The node as it would be with these pods gone, for a plan or a trial. */
    public NodeView without(Set<String> uids) {
        List<BoundPod> staying = boundPods.stream()
                .filter(each -> !uids.contains(each.pod().uid()))
                .toList();
        Predicate<AssumedPod> stays = each -> !uids.contains(each.pod().uid());
        return supposing(
                staying,
                assumedPods.stream().filter(stays).toList(),
                reservations.stream().filter(stays).toList());
    }

    /** The node as it would be with the pod bound to it, for a plan or a trial. */
    public NodeView with(PodInfo pod, Allocation devices) {
        NodeView others = without(Set.of(pod.uid()));
        List<BoundPod> all = new ArrayList<>(others.boundPods);
        all.add(new BoundPod(pod, devices, List.of(), ""));
        return supposing(List.copyOf(all), others.assumedPods, others.reservations);
    }

    private NodeView supposing(List<BoundPod> pods, List<AssumedPod> assumed, List<AssumedPod> reserved) {
        NodeState withPods = withBoundPods(idle, pods);
        return new NodeView(
                facts,
                idle,
                withPods,
                add(withPods, assumed.stream()),
                NOT_CACHED,
                createdAt,
                changedAt,
                generation,
                pods,
                assumed,
                heldUids,
                reserved,
                handOffs,
                faults,
                annotationsToWrite,
                served,
                draResources,
                Neighbour.anyRepels(pods, assumed));
    }

    static NodeState withBoundPods(NodeState idle, List<BoundPod> boundPods) {
        NodeState state = idle;
        for (BoundPod boundPod : boundPods) {
            state = boundPod.addTo(state);
        }
        return state;
    }

    static NodeState add(NodeState state, Stream<AssumedPod> assumedPods) {
        NodeState sum = state;
        for (AssumedPod assumed : assumedPods.toList()) {
            sum = assumed.addTo(sum);
        }
        return sum;
    }

    private static boolean isOf(AssumedPod assumed, PodInfo pod) {
        return AssumedPod.standsFor(assumed.pod(), pod);
    }

    public boolean hasDevices() {
        return !idle().pools().isEmpty();
    }
}
