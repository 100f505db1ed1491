package io.gpuberth.inventory;

import static java.util.Objects.requireNonNull;

import io.gpuberth.cluster.PodFacts;
import io.gpuberth.input.BadInput;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.vendor.AllocationRecord;
import io.gpuberth.vendor.Grants;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A live pod on a node, and what it holds.
 *
 * @param unlocated needs whose devices are unknown
 * @param fault why they are unknown, or empty
 */
public record Tenant(KnownPod pod, Allocation allocation, List<Need> unlocated, String fault) {
    /** Finds the devices of a pod's steered needs: from Berth's record, else from the plugin's own annotations. */
    static Tenant of(KnownPod pod, NodeState idle, Vendors vendors) {
        if (!pod.demand().wantsDevices()) {
            return new Tenant(pod, Allocation.NONE, List.of(), "");
        }
        List<Grant> grants = new ArrayList<>();
        List<Need> unlocated = new ArrayList<>();
        String fault = "";
        for (Map.Entry<Vendor, List<Need>> steered :
                vendors.steered(pod.demand(), idle).entrySet()) {
            List<Need> needs = steered.getValue();
            try {
                grants.addAll(stillHeld(pod.facts(), located(pod.facts(), steered.getKey(), needs, idle), idle));
            } catch (BadInput e) {
                unlocated.addAll(needs);
                // Where the node's own inventory is missing, that is the fault to report, not the pod.
                boolean listed = needs.stream()
                        .noneMatch(need -> requireNonNull(idle.pool(need.resource()))
                                .devices()
                                .isEmpty());
                fault = listed ? e.getMessage() : fault;
            }
        }
        return new Tenant(pod, new Allocation(List.copyOf(grants)), List.copyOf(unlocated), fault);
    }

    /** Adds devices for needs where the kubelet picks. Only their number matters, so any free ones will do. */
    Tenant withAnonymousDevices(NodeState node) {
        List<Grant> grants = new ArrayList<>();
        for (Need need : pod.demand().needs()) {
            Pool pool = node.pool(need.resource());
            if (pool != null && !pool.plugin().is(Plugin.Trait.STEERABLE)) {
                // With the cores that it asked for, which a quota is charged.
                Ask first = need.asks().get(0);
                Ask whole = new Ask(first.container(), Lifetime.APP, 1, 0, 100, first.cores());
                IntStream.range(0, pool.devices().size())
                        .filter(device -> pool.loads().get(device).slots() == 0)
                        .limit(pod.facts().spec().requests().getOrDefault(need.resource(), 0L))
                        .forEach(device -> grants.add(
                                Grant.of(need.resource(), whole, pool.devices().get(device))));
            }
        }
        if (grants.isEmpty()) {
            return this;
        }
        grants.addAll(allocation.grants());
        return new Tenant(pod, new Allocation(List.copyOf(grants)), unlocated, fault);
    }

    NodeState addTo(NodeState node) {
        NodeState state = node.with(allocation, pod.demand().host());
        for (Need need : unlocated) {
            state = state.withUnlocated(need);
        }
        return state;
    }

    private static List<Grant> located(PodFacts pod, Vendor vendor, List<Need> needs, NodeState idle) {
        String record = pod.annotation(AllocationRecord.KEY);
        List<Grant> recorded;
        try {
            recorded = record.isEmpty()
                    ? List.of()
                    : Grants.checked(AllocationRecord.read(record, pod.uid()), needs, idle);
        } catch (BadInput e) {
            throw e.in("annotation " + AllocationRecord.KEY);
        }
        List<Grant> adopted;
        try {
            adopted = vendor.handOff().adopt(pod, needs, idle);
        } catch (BadInput e) {
            // The plugin may be halfway through erasing its own.
            if (recorded.isEmpty()) {
                throw e.in("the " + vendor.name() + " plugin's annotations");
            }
            return recorded;
        }
        if (recorded.isEmpty() && adopted.isEmpty()) {
            throw new BadInput("it has no record of its " + vendor.name()
                    + " devices, so it came by nodeName or another scheduler");
        }
        if (!recorded.isEmpty() && !adopted.isEmpty() && !devices(recorded).equals(devices(adopted))) {
            throw new BadInput("annotation " + AllocationRecord.KEY + " and the " + vendor.name()
                    + " plugin's annotations name different devices");
        }
        return recorded.isEmpty() ? adopted : recorded;
    }

    /** An init container's share of a card is free once the pod runs. Its whole devices stay with the pod. */
    private static List<Grant> stillHeld(PodFacts pod, List<Grant> grants, NodeState idle) {
        return grants.stream()
                .filter(grant -> grant.lifetime() != Lifetime.INIT
                        || pod.phase() == PodFacts.Phase.PENDING
                        || !requireNonNull(idle.pool(grant.resource())).plugin().is(Plugin.Trait.SHARING))
                .toList();
    }

    private static Set<String> devices(List<Grant> grants) {
        Set<String> ids = new HashSet<>();
        for (Grant grant : grants) {
            ids.add(grant.device());
        }
        return ids;
    }
}
