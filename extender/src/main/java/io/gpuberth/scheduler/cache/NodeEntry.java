package io.gpuberth.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.CrossCheck;
import io.gpuberth.device.Hook.RecallHook;
import io.gpuberth.device.Hook.RecallHook.Recollection;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Pools;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Host;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Everything filed under one node's name, from which its view is built afresh. On the loop only. */
final class NodeEntry {
    private static final Logger LOG = LoggerFactory.getLogger(NodeEntry.class);

    /** By UID, as are those below. Sorted, so that the view does not depend on the order of events. */
    final Map<String, PodInfo> bound = new TreeMap<>();
    /** In order of arrival. */
    final Map<String, PodInfo> binding = new LinkedHashMap<>();

    final Map<String, PodInfo> held = new LinkedHashMap<>();
    final Map<String, PodInfo> nominated = new TreeMap<>();
    /** Those for which {@link MovingPods} keeps room. */
    final List<PodInfo> planned = new ArrayList<>();

    private final Vendors vendors;
    private final LabelSelector served;
    private final DraInventory dra;
    private final PodGroups groups;
    private final CrossCheck crossCheck;
    private final Map<String, Map<String, String>> seenByVendor = new HashMap<>();
    private @Nullable NodeFacts facts;
    private NodeState idle = new NodeState(List.of(), Host.NONE, Host.NONE, null);
    private List<String> faults = List.of();
    private Map<String, String> annotationsToWrite = Map.of();
    private Map<String, BoundPod> located = Map.of();
    private HandOffTracker handOffs;
    private @Nullable RuntimeException unreadable;

    NodeEntry(Vendors vendors, LabelSelector served, DraInventory dra, PodGroups groups) {
        this.groups = groups;
        this.served = served;
        this.dra = dra;
        this.vendors = vendors;
        this.crossCheck = new CrossCheck(vendors);
        this.handOffs = new HandOffTracker(vendors);
    }

    /** An entry for a Node object sent in a request, with the pods of the known node of that name. */
    NodeEntry withPodsOf(NodeView known) {
        known.boundPods().forEach(boundPod -> bound.put(boundPod.pod().uid(), boundPod.pod()));
        known.assumedPods().forEach(assumed -> binding.put(assumed.pod().uid(), assumed.pod()));
        known.reservations().forEach(assumed -> nominated.put(assumed.pod().uid(), assumed.pod()));
        return this;
    }

    boolean hasNode() {
        return facts != null;
    }

    boolean isEmpty() {
        return facts == null
                && bound.isEmpty()
                && binding.isEmpty()
                && held.isEmpty()
                && nominated.isEmpty()
                && planned.isEmpty();
    }

    void setNode(@Nullable NodeFacts node, WatchedObjects watchedObjects, long now) {
        if (node != null && facts != null && facts.uid().equals(node.uid())) {
            handOffs.backoff.nodeChanged(facts, node, now);
        } else if (facts != null) {
            seenByVendor.clear();
            handOffs = new HandOffTracker(vendors);
        }
        facts = node;
        unreadable = null;
        if (node != null) {
            try {
                recall(node);
                readDevices(watchedObjects);
            } catch (RuntimeException e) {
                unreadable = e;
            }
        }
    }

    /** Returns whether the node's view must be built again. */
    boolean setWatchedObjects(WatchedObjects watchedObjects) {
        if (unreadable != null) {
            setNode(facts, watchedObjects, 0);
            return true;
        }
        try {
            return readDevices(watchedObjects);
        } catch (RuntimeException e) {
            unreadable = e;
            return true;
        }
    }

    private void recall(NodeFacts node) {
        Map<String, String> wanted = new HashMap<>();
        for (Vendor vendor : vendors.all()) {
            Recollection recalled = vendor.hook(RecallHook.class)
                    .map(hook -> hook.recall(node, seenByVendor.getOrDefault(vendor.name(), Map.of())))
                    .orElse(Recollection.NONE);
            if (!recalled.seen().isEmpty()) {
                seenByVendor.put(vendor.name(), recalled.seen());
            }
            wanted.putAll(recalled.annotations());
        }
        wanted.entrySet().removeIf(entry -> entry.getValue().equals(node.annotation(entry.getKey())));
        annotationsToWrite = Map.copyOf(wanted);
    }

    /** Returns whether the node's devices or faults have changed. */
    private boolean readDevices(WatchedObjects watchedObjects) {
        if (facts == null) {
            return false;
        }
        Set<String> found = new LinkedHashSet<>();
        NodeState read = vendors.node(
                annotationsToWrite.isEmpty() ? facts : facts.annotated(annotationsToWrite), watchedObjects, found::add);
        boolean changed = !read.equals(idle) || !faults.equals(List.copyOf(found));
        if (changed) {
            idle = read;
            faults = List.copyOf(found);
            located = Map.of();
        }
        return changed;
    }

    HandOffTracker handOffs() {
        return handOffs;
    }

    /** Whether a pause is running, at whose end the view must be built again. */
    boolean changesWithTime(long now) {
        return facts != null && (handOffs.changesWithTime(now) || crossCheck.nextChange(now) > 0);
    }

    NodeState idle() {
        return idle;
    }

    NodeView build(@Nullable NodeView before, Policies policies, long now, int index, long revision) {
        try {
            return unreadable == null
                    ? view(before, policies, now, index, revision)
                    : closedView(unreadable, before, index, revision);
        } catch (RuntimeException e) {
            return closedView(e, before, index, revision);
        }
    }

    private NodeView view(@Nullable NodeView before, Policies policies, long now, int index, long revision) {
        List<BoundPod> boundPods = new ArrayList<>(bound.size());
        Map<String, BoundPod> nowLocated = new HashMap<>();
        Set<String> draResources = dra.servedOn(requireNonNull(facts), bound.values());
        CrossCheck.CheckedInventory checked =
                crossCheck.apply(facts, without(draResources), faults, bound.values(), now);
        NodeState state = checked.idle();
        for (PodInfo pod : bound.values()) {
            BoundPod known = located.get(pod.uid());
            BoundPod boundPod = known != null && known.pod().equals(pod)
                    ? known
                    : BoundPod.of(pod, pod.facts().servedByDra() ? without(draResources) : idle, vendors);
            if (pod.demand().wantsDevices()) {
                nowLocated.put(pod.uid(), boundPod);
                boundPod = boundPod.withAnonymousDevices(state);
            }
            boundPods.add(boundPod);
            state = boundPod.addTo(state);
        }
        located = Map.copyOf(nowLocated);
        List<PodInfo> coming =
                Stream.concat(binding.values().stream(), held.values().stream()).toList();
        List<PodInfo> promised = groups.promisedOn(facts.name(), coming);
        AssumedPods.AssumedState withAssumed = AssumedPods.assume(
                state,
                boundPods,
                promised,
                groups::plannedDevices,
                coming,
                before == null ? List.of() : before.assumedPods(),
                policies);
        boolean same = before != null && before.offered().equals(withAssumed.state());
        NodeState offered = before != null && same ? before.offered() : withAssumed.state();
        return new NodeView(
                requireNonNull(facts),
                checked.idle(),
                withAssumed.assumedPods().isEmpty() ? offered : state,
                offered,
                index,
                before == null || !before.served() ? revision : before.createdAt(),
                revision,
                before != null && same ? before.generation() : revision,
                List.copyOf(boundPods),
                withAssumed.assumedPods(),
                promised.isEmpty()
                        ? Set.copyOf(held.keySet())
                        : Stream.concat(
                                        held.keySet().stream(),
                                        promised.stream().map(PodInfo::uid))
                                .collect(Collectors.toSet()),
                AssumedPods.reservations(
                        facts.name(),
                        checked.idle(),
                        boundPods,
                        withAssumed.assumedPods(),
                        reserving(withAssumed.assumedPods()),
                        RoomPlan.of(facts).orElse(null),
                        policies),
                handOffs.pending(bound.values(), binding.values(), without(draResources), now),
                checked.faults(),
                annotationsToWrite,
                served.matches(facts.labels()),
                draResources,
                Neighbour.anyRepels(boundPods, withAssumed.assumedPods()));
    }

    /** A plugin that a DRA driver has replaced leaves its list of devices behind. */
    private NodeState without(Set<String> resources) {
        return resources.isEmpty()
                ? idle
                : new NodeState(
                        idle.pools().stream()
                                .filter(pool -> !resources.contains(pool.resource()))
                                .toList(),
                        idle.allocatable(),
                        idle.requested(),
                        idle.deviceStrategy());
    }

    /** A nominated pod whose bind has begun still needs its room kept, if earlier binds left it none. */
    private List<PodInfo> reserving(List<AssumedPod> assumedPods) {
        List<PodInfo> pods = new ArrayList<>(nominated.values());
        binding.values().stream()
                .filter(pod -> RoomPlan.nominatedNode(pod.facts())
                        .equals(requireNonNull(facts).name()))
                .forEach(pods::add);
        planned.stream()
                .filter(pod -> pods.stream().noneMatch(other -> other.uid().equals(pod.uid())))
                .forEach(pods::add);
        pods.removeIf(pod ->
                assumedPods.stream().anyMatch(assumed -> assumed.pod().uid().equals(pod.uid())));
        return pods;
    }

    /** In place of a view that a fault of Berth's own kept from being built. It offers nothing. */
    private NodeView closedView(RuntimeException cause, @Nullable NodeView before, int index, long revision) {
        NodeFacts node = requireNonNull(facts);
        LOG.error("Internal fault on {}, which is closed for it", node.ref(), cause);
        String sentence = "Berth met an internal fault on the node, and gives out nothing there";
        String advice = "see its log";
        List<Pool> pools = vendors.resources().stream()
                .filter(resource -> node.capacity(resource.name()) > 0)
                .map(resource -> Pools.unreadable(resource.name(), Plugin.of(Plugin.MIB), sentence, advice))
                .toList();
        NodeState state = new NodeState(pools, node.host(), Host.NONE, null);
        return new NodeView(
                node,
                state,
                state,
                state,
                index,
                before == null ? revision : before.createdAt(),
                revision,
                revision,
                List.of(),
                List.of(),
                Set.of(),
                List.of(),
                PendingHandOffs.CLEAR,
                List.of(sentence + "; " + advice),
                Map.of(),
                served.matches(node.labels()),
                Set.of(),
                false);
    }
}
