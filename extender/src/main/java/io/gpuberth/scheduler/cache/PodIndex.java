package io.gpuberth.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Files each pod under the one node that it counts against, and remembers which nodes changed. On the loop only. */
final class PodIndex {

    private enum PodState {
        BOUND,
        BINDING,
        HELD,
        NOMINATED
    }

    private record PodPosition(String node, PodState state) {}

    private final Supplier<NodeEntry> newEntry;
    private final VolumeClaims volumeClaims;
    private final PodGroups groups;
    private final Map<String, PodInfo> pods = new ConcurrentHashMap<>();
    /** By UID, the nodes of this replica's binds, which count before their intents show in the watch. */
    private final Map<String, String> ownBinds = new HashMap<>();

    /** By UID, the nodes on which this replica keeps room for pods that have yet to reach bind. */
    private final Map<String, String> holds = new HashMap<>();

    /** By UID, where each pod is filed. */
    private final Map<String, PodPosition> positions = new HashMap<>();

    /** By UID, the unbound pods that have volume claims. */
    private final Map<String, PodInfo> waitingWithVolumes = new LinkedHashMap<>();

    private final Map<String, NodeEntry> entries = new HashMap<>();
    private final Map<String, Map<String, PodInfo>> intentsByNode = new HashMap<>();
    private Set<String> changed = new LinkedHashSet<>();

    PodIndex(Supplier<NodeEntry> newEntry, VolumeClaims volumeClaims, PodGroups groups) {
        this.groups = groups;
        this.newEntry = newEntry;
        this.volumeClaims = volumeClaims;
    }

    /** Safe on any thread. */
    Map<String, PodInfo> pods() {
        return Collections.unmodifiableMap(pods);
    }

    Collection<PodInfo> intents(String node) {
        return intentsByNode.getOrDefault(node, Map.of()).values();
    }

    Stream<PodInfo> intents() {
        return intentsByNode.values().stream().flatMap(intents -> intents.values().stream());
    }

    void setPod(String key, @Nullable PodInfo after) {
        PodInfo before = pods.get(key);
        if (before != null && (after == null || !after.uid().equals(before.uid()))) {
            file(before, null);
            ownBinds.remove(before.uid());
            holds.remove(before.uid());
        }
        if (before != null) {
            waitingWithVolumes.remove(before.uid());
            intentNode(before)
                    .ifPresent(node -> intentsByNode.computeIfPresent(node, (name, intents) -> {
                        intents.remove(before.uid());
                        return intents.isEmpty() ? null : intents;
                    }));
        }
        if (after == null) {
            pods.remove(key);
            return;
        }

        pods.put(key, after);
        intentNode(after)
                .ifPresent(node -> intentsByNode
                        .computeIfAbsent(node, name -> new HashMap<>())
                        .put(after.uid(), after));
        if (!after.facts().bound() && !after.facts().volumeClaims().isEmpty()) {
            waitingWithVolumes.put(after.uid(), after);
        }
        file(after, positionOf(after));
    }

    /** Counts the pod against the node, or with a null node stops doing so. */
    void setOwnBind(PodInfo sent, @Nullable String node) {
        ownBinds.compute(sent.uid(), (uid, old) -> node);
        refile(sent);
    }

    void setHold(PodInfo sent, @Nullable String node) {
        holds.compute(sent.uid(), (uid, old) -> node);
        refile(sent);
    }

    void groupRoomChanged(@Nullable PodInfo member, String node) {
        touch(node);
        if (member != null) {
            refile(member);
        }
    }

    void volumeClaimChanged(String key) {
        for (PodInfo pod : waitingWithVolumes.values()) {
            if (key.startsWith(pod.facts().namespace() + "/")) {
                refile(pod);
            }
        }
    }

    /** A pod from a request may be newer than the watch. It then counts only while this replica expects it somewhere. */
    private void refile(PodInfo sent) {
        PodInfo watched = pods.get(sent.facts().ref().key());
        if (watched == null || !watched.uid().equals(sent.uid())) {
            file(sent, ownBinds.containsKey(sent.uid()) || holds.containsKey(sent.uid()) ? positionOf(sent) : null);
        } else if (!Objects.equals(positions.get(watched.uid()), positionOf(watched))) {
            file(watched, positionOf(watched));
        }
    }

    void setNode(String name, @Nullable NodeFacts node, WatchedObjects watchedObjects, long now) {
        touch(name).setNode(node, watchedObjects, now);
    }

    void readDevices(WatchedObjects watchedObjects) {
        entries.forEach((name, entry) -> {
            if (entry.setWatchedObjects(watchedObjects)) {
                changed.add(name);
            }
        });
    }

    /** Hands over each entry that changed since the last call. */
    void drainChanged(BiConsumer<String, NodeEntry> action) {
        Set<String> names = changed;
        changed = new LinkedHashSet<>();
        for (String name : names) {
            NodeEntry entry = requireNonNull(entries.get(name));
            if (entry.isEmpty()) {
                entries.remove(name);
            }
            action.accept(name, entry);
        }
    }

    private void file(PodInfo pod, @Nullable PodPosition to) {
        PodPosition from = to == null ? positions.remove(pod.uid()) : positions.put(pod.uid(), to);
        if (from != null && !from.equals(to)) {
            podsIn(from).remove(pod.uid());
        }
        if (to != null) {
            podsIn(to).put(pod.uid(), pod);
        }
    }

    private @Nullable PodPosition positionOf(PodInfo pod) {
        PodFacts facts = pod.facts();
        if (facts.bound()) {
            return new PodPosition(facts.node(), PodState.BOUND);
        }
        if (!pod.demand().wantsDevices() || facts.deleting()) {
            return null;
        }
        Optional<String> target = Optional.ofNullable(ownBinds.get(pod.uid())).or(() -> intentNode(pod));
        if (target.isPresent()) {
            return new PodPosition(target.get(), PodState.BINDING);
        }
        // A member for which room has been made elsewhere could not use its planned node.
        String nominated = RoomPlan.nominatedNode(facts);
        Optional<String> held = volumeClaims
                .provisioningNode(facts)
                .or(() -> Optional.ofNullable(holds.get(pod.uid())))
                .or(() -> groups.plannedNode(pod).filter(planned -> nominated.isEmpty() || nominated.equals(planned)));
        if (held.isPresent()) {
            return new PodPosition(held.get(), PodState.HELD);
        }

        return nominated.isEmpty() ? null : new PodPosition(nominated, PodState.NOMINATED);
    }

    /** The API server binds no pod that is being deleted, so its intent is in nobody's way. */
    private static Optional<String> intentNode(PodInfo pod) {
        return pod.facts().bound() || pod.facts().deleting()
                ? Optional.empty()
                : Intent.of(pod.facts()).map(Intent::node);
    }

    private Map<String, PodInfo> podsIn(PodPosition position) {
        NodeEntry entry = touch(position.node());
        return switch (position.state()) {
            case BOUND -> entry.bound;
            case BINDING -> entry.binding;
            case HELD -> entry.held;
            case NOMINATED -> entry.nominated;
        };
    }

    /** The node's entry, whose view is then built again. */
    NodeEntry touch(String name) {
        changed.add(name);
        return entries.computeIfAbsent(name, unused -> newEntry.get());
    }
}
