package io.gpuberth.inventory;

import io.gpuberth.cluster.NodeFacts;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.vendor.KnownPod;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One node at one moment. Immutable.
 *
 * @param idle with no pods
 * @param bound with its tenants
 * @param offered with its tenants and claims
 * @param stamp changes exactly when {@code offered} does, and is unique across nodes; 0 for a view that is not kept
 * @param claims pods whose bind is under way
 * @param reservations pods that were nominated for the node after a preemption
 * @param faults what is wrong with the node's own inventory
 * @param notes annotations that the node should carry and does not; empty text removes one
 */
public record NodeView(
        NodeFacts facts,
        NodeState idle,
        NodeState bound,
        NodeState offered,
        long stamp,
        List<Tenant> tenants,
        List<Claim> claims,
        List<Claim> reservations,
        Lanes lanes,
        List<String> faults,
        Map<String, String> notes) {

    public String name() {
        return facts.name();
    }

    /** Whether nothing is under way, so that the node looks the same to every pod. */
    public boolean quiet() {
        return claims.isEmpty() && reservations.isEmpty() && lanes.isClear();
    }

    /** The node as offered to this pod, whose own claim is not in its way. */
    public NodeState offeredTo(KnownPod pod) {
        return claims.stream().anyMatch(claim -> isOf(claim, pod)) ? withClaims(bound, pod) : offered;
    }

    /** The state with every other pod's claim added. */
    public NodeState withClaims(NodeState state, KnownPod except) {
        return add(state, claims.stream().filter(claim -> !isOf(claim, except)));
    }

    /** The state with the room added that nominated pods keep from this one, which yield only to higher priority. */
    public NodeState withReservations(NodeState state, KnownPod against) {
        // Of equals that were both nominated, neither shuts the other out.
        long least = against.priority() + (against.facts().nominatedNode().equals(name()) ? 1L : 0L);
        return add(
                state,
                reservations.stream()
                        .filter(claim -> !isOf(claim, against) && claim.pod().priority() >= least));
    }

    /** The pods on one device, and what each holds there. */
    public Map<KnownPod, Load> tenantsOn(Pool pool, Device device) {
        Map<KnownPod, Load> loads = new LinkedHashMap<>();
        for (Tenant tenant : tenants) {
            Load load = tenant.allocation().footprint(pool.resource()).get(device.id());
            if (load != null) {
                loads.put(tenant.pod(), load);
            }
        }
        return loads;
    }

    /** The node with only some of its tenants. */
    public NodeState boundWith(Predicate<Tenant> staying) {
        return settle(idle, tenants.stream().filter(staying).toList());
    }

    /** The advertised resources whose totals, as the scheduler counts them, leave no room for the pod. Sorted. */
    public List<String> lacking(KnownPod pod, Predicate<Tenant> staying, List<KnownPod> coming) {
        List<KnownPod> all = new ArrayList<>(coming);
        all.add(pod);
        tenants.stream().filter(staying).forEach(tenant -> all.add(tenant.pod()));
        return facts.allocatable().keySet().stream()
                .filter(resource -> pod.facts().spec().request(resource) > 0)
                .filter(resource -> all.stream()
                                .mapToLong(each -> each.facts().spec().request(resource))
                                .sum()
                        > facts.allocatable(resource))
                .sorted()
                .toList();
    }

    static NodeState settle(NodeState idle, List<Tenant> tenants) {
        NodeState state = idle;
        for (Tenant tenant : tenants) {
            state = tenant.addTo(state);
        }
        return state;
    }

    private static NodeState add(NodeState state, Stream<Claim> claims) {
        NodeState sum = state;
        for (Claim claim : claims.toList()) {
            sum = claim.addTo(sum);
        }
        return sum;
    }

    private static boolean isOf(Claim claim, KnownPod pod) {
        return claim.pod().uid().equals(pod.uid());
    }
}
