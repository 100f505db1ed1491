package io.gpuberth.inventory;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.vendor.KnownPod;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Where the pods that are on their way to a node are expected to go. */
final class Plans {
    record Planned(List<Claim> claims, NodeState state) {}

    private Plans() {}

    /**
     * A plan stands for as long as it fits, so that binds which arrive out of order still leave each other the room
     * that filter saw. A pod that no longer fits gets no claim: its bind is about to fail.
     */
    static Planned claims(NodeState bound, Collection<KnownPod> pods, List<Claim> earlier, Policies policies) {
        if (pods.isEmpty()) {
            return new Planned(List.of(), bound);
        }
        Map<String, Claim> earlierByUid = new HashMap<>();
        earlier.forEach(claim -> earlierByUid.put(claim.pod().uid(), claim));
        List<Claim> claims = new ArrayList<>();
        List<KnownPod> unplanned = new ArrayList<>();
        NodeState state = bound;
        for (KnownPod pod : pods) {
            Claim old = earlierByUid.get(pod.uid());
            if (old != null && old.pod().demand().equals(pod.demand()) && state.holds(old.plan())) {
                claims.add(new Claim(pod, old.plan()));
                state = old.addTo(state);
            } else {
                unplanned.add(pod);
            }
        }
        state = plan(state, unplanned, policies, claims);
        return new Planned(List.copyOf(claims), state);
    }

    /**
     * A nominated pod's room includes what terminating pods still hold. It keeps clear of claims where it can, but
     * gives way only to those of higher priority: the others are the very binds that it must be kept from.
     */
    static List<Claim> reservations(
            NodeState idle,
            List<Tenant> tenants,
            List<Claim> claims,
            Collection<KnownPod> nominated,
            Policies policies) {
        if (nominated.isEmpty()) {
            return List.of();
        }
        NodeState state = NodeView.settle(
                idle,
                tenants.stream()
                        .filter(tenant -> !tenant.pod().facts().deleting())
                        .toList());
        List<Claim> reservations = new ArrayList<>();
        for (KnownPod pod : nominated.stream()
                .sorted(Comparator.comparingInt(KnownPod::priority).reversed())
                .toList()) {
            Outcome outcome = policies.place(with(state, claims, claim -> true), pod.demand());
            if (outcome instanceof Refusal) {
                outcome = policies.place(
                        with(state, claims, claim -> claim.pod().priority() > pod.priority()), pod.demand());
            }
            if (outcome instanceof Allocation plan) {
                reservations.add(new Claim(pod, plan));
                state = state.with(plan, pod.demand().host());
            }
        }
        return List.copyOf(reservations);
    }

    private static NodeState with(NodeState start, List<Claim> claims, Predicate<Claim> counted) {
        NodeState state = start;
        for (Claim claim : claims) {
            state = counted.test(claim) ? claim.addTo(state) : state;
        }
        return state;
    }

    private static NodeState plan(NodeState start, List<KnownPod> pods, Policies policies, List<Claim> claims) {
        NodeState state = start;
        for (KnownPod pod : pods) {
            if (policies.place(state, pod.demand()) instanceof Allocation plan) {
                claims.add(new Claim(pod, plan));
                state = state.with(plan, pod.demand().host());
            }
        }
        return state;
    }
}
