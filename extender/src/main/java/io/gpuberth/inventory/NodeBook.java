package io.gpuberth.inventory;

import static java.util.Objects.requireNonNull;

import io.gpuberth.cluster.Documents;
import io.gpuberth.cluster.NodeFacts;
import io.gpuberth.cluster.PodFacts;
import io.gpuberth.model.Host;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.vendor.CrossCheck;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Everything filed under one node's name, from which its view is built afresh. On the loop only. */
final class NodeBook {
    /** By UID, as are the two below. Sorted, so that the view does not depend on the order of events. */
    final Map<String, KnownPod> bound = new TreeMap<>();
    /** In order of arrival. */
    final Map<String, KnownPod> claiming = new LinkedHashMap<>();

    final Map<String, KnownPod> nominated = new TreeMap<>();

    private final Vendors vendors;
    private final CrossCheck crossCheck;
    private final Map<String, Map<String, String>> seenByVendor = new HashMap<>();
    private @Nullable NodeFacts facts;
    private NodeState idle = new NodeState(List.of(), Host.NONE, Host.NONE, null);
    private List<String> faults = List.of();
    private Map<String, String> notes = Map.of();
    private Map<String, Tenant> located = Map.of();
    private Map<String, Long> inLaneSince = Map.of();
    private long lastHandOffNanos;

    NodeBook(Vendors vendors) {
        this.vendors = vendors;
        this.crossCheck = new CrossCheck(vendors);
    }

    /** A book for a Node object sent in a request, with the pods of the known node of that name. */
    NodeBook withPodsOf(NodeView known) {
        known.tenants().forEach(tenant -> bound.put(tenant.pod().uid(), tenant.pod()));
        known.claims().forEach(claim -> claiming.put(claim.pod().uid(), claim.pod()));
        known.reservations().forEach(claim -> nominated.put(claim.pod().uid(), claim.pod()));
        return this;
    }

    boolean hasNode() {
        return facts != null;
    }

    boolean isEmpty() {
        return facts == null && bound.isEmpty() && claiming.isEmpty() && nominated.isEmpty();
    }

    void setNode(@Nullable NodeFacts node, Documents documents) {
        if (node == null || facts == null || !facts.uid().equals(node.uid())) {
            seenByVendor.clear();
        }
        facts = node;
        if (node != null) {
            Map<String, String> wanted = new HashMap<>();
            for (Vendor vendor : vendors.all()) {
                Vendor.Recollection recalled = vendor.recall(node, seenByVendor.getOrDefault(vendor.name(), Map.of()));
                if (!recalled.seen().isEmpty()) {
                    seenByVendor.put(vendor.name(), recalled.seen());
                }
                wanted.putAll(recalled.annotations());
            }
            wanted.entrySet().removeIf(note -> note.getValue().equals(node.annotation(note.getKey())));
            notes = Map.copyOf(wanted);
            readDevices(documents);
        }
    }

    /** Returns whether the node's devices or faults have changed. */
    boolean readDevices(Documents documents) {
        if (facts == null) {
            return false;
        }
        Set<String> found = new LinkedHashSet<>();
        NodeState read = vendors.node(notes.isEmpty() ? facts : facts.annotated(notes), documents, found::add);
        boolean changed = !read.equals(idle) || !faults.equals(List.copyOf(found));
        if (changed) {
            idle = read;
            faults = List.copyOf(found);
            located = Map.of();
        }
        return changed;
    }

    NodeView build(@Nullable NodeView before, Policies policies, long now, long newStamp) {
        List<Tenant> tenants = new ArrayList<>(bound.size());
        Map<String, Tenant> nowLocated = new HashMap<>();
        CrossCheck.Result checked = crossCheck.apply(requireNonNull(facts), idle, faults, bound.values(), now);
        NodeState state = checked.idle();
        for (KnownPod pod : bound.values()) {
            Tenant known = located.get(pod.uid());
            Tenant tenant = known != null && known.pod().equals(pod) ? known : Tenant.of(pod, idle, vendors);
            if (pod.demand().wantsDevices()) {
                nowLocated.put(pod.uid(), tenant);
                tenant = tenant.withAnonymousDevices(state);
            }
            tenants.add(tenant);
            state = tenant.addTo(state);
        }
        located = Map.copyOf(nowLocated);
        Plans.Planned claimed =
                Plans.claims(state, claiming.values(), before == null ? List.of() : before.claims(), policies);
        boolean same = before != null && before.offered().equals(claimed.state());
        NodeState offered = before != null && same ? before.offered() : claimed.state();
        return new NodeView(
                requireNonNull(facts),
                checked.idle(),
                claimed.claims().isEmpty() ? offered : state,
                offered,
                before != null && same ? before.stamp() : newStamp,
                List.copyOf(tenants),
                claimed.claims(),
                Plans.reservations(checked.idle(), tenants, claimed.claims(), reserving(claimed.claims()), policies),
                lanes(now),
                checked.faults(),
                notes);
    }

    /** A nominated pod whose bind has begun still needs its room kept, if earlier binds' claims left it none. */
    private List<KnownPod> reserving(List<Claim> claims) {
        List<KnownPod> pods = new ArrayList<>(nominated.values());
        for (KnownPod pod : claiming.values()) {
            if (pod.facts().nominatedNode().equals(requireNonNull(facts).name())
                    && claims.stream().noneMatch(claim -> claim.pod().uid().equals(pod.uid()))) {
                pods.add(pod);
            }
        }
        return pods;
    }

    private Lanes lanes(long now) {
        Map<String, Long> byPod = new HashMap<>();
        Map<String, Long> byLane = new HashMap<>();
        for (KnownPod pod : bound.values()) {
            if (pod.facts().phase() == PodFacts.Phase.PENDING) {
                for (String lane : vendors.occupiedLanes(pod, idle)) {
                    long since = inLaneSince.getOrDefault(pod.uid(), now);
                    byPod.put(pod.uid(), since);
                    byLane.merge(lane, since, Math::min);
                }
            }
        }
        inLaneSince.forEach((uid, since) -> {
            if (!byPod.containsKey(uid)) {
                lastHandOffNanos = now - since;
            }
        });
        inLaneSince = Map.copyOf(byPod);
        return byLane.isEmpty() && claiming.isEmpty() ? Lanes.CLEAR : new Lanes(Map.copyOf(byLane), lastHandOffNanos);
    }
}
