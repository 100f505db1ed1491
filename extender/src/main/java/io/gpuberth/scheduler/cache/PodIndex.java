package io.gpuberth.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.scheduler.bind.stored.Intent;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Files each pod under the one node that it counts against, and remembers which nodes changed. On the loop only. */
final class PodIndex {

    private enum PodState {
        BOUND,
        CLAIMING,
        NOMINATED
    }

    private record IndexedPod(String node, PodState state) {}

    private final Vendors vendors;
    private final Map<String, PodInfo> pods = new ConcurrentHashMap<>();
    /** By UID, the nodes of this replica's binds, which count before their intents show in the watch. */
    private final Map<String, String> queued = new HashMap<>();

    private final Map<String, NodeEntry> books = new HashMap<>();
    private final Map<String, Map<String, PodInfo>> intentsByNode = new HashMap<>();
    private Set<String> changed = new LinkedHashSet<>();

    PodIndex(Vendors vendors) {
        this.vendors = vendors;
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
            refile(before, filing(before), null);
            queued.remove(before.uid());
        }
        IndexedPod old = before != null && after != null && after.uid().equals(before.uid()) ? filing(before) : null;
        if (before != null) {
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
        String bind = queued.get(after.uid());
        pods.put(key, after);
        intentNode(after)
                .ifPresent(node -> intentsByNode
                        .computeIfAbsent(node, name -> new HashMap<>())
                        .put(after.uid(), after));
        refile(after, old != null || bind == null ? old : new IndexedPod(bind, PodState.CLAIMING), filing(after));
    }

    /** Counts the pod against the node, or with a null node stops doing so. */
    void setQueued(PodInfo sent, @Nullable String node) {
        PodInfo watched = pods.get(sent.facts().ref().key());
        boolean known = watched != null && watched.uid().equals(sent.uid());
        PodInfo pod = watched != null && known ? watched : sent;
        IndexedPod old = known || queued.containsKey(pod.uid()) ? filing(pod) : null;
        if (node == null) {
            queued.remove(pod.uid());
        } else {
            queued.put(pod.uid(), node);
        }
        IndexedPod now = known || node != null ? filing(pod) : null;
        // A watched pod that stays on its shelf is there as it is already.
        if (!known || !Objects.equals(old, now)) {
            refile(pod, old, now);
        }
    }

    void setNode(String name, @Nullable NodeFacts node, WatchedObjects documents, long now) {
        open(name).setNode(node, documents, now);
    }

    void readDevices(WatchedObjects documents) {
        books.forEach((name, entry) -> {
            if (entry.setDocuments(documents)) {
                changed.add(name);
            }
        });
    }

    /** Hands over each book that changed since the last call. */
    void drainChanged(BiConsumer<String, NodeEntry> action) {
        Set<String> names = changed;
        changed = new LinkedHashSet<>();
        for (String name : names) {
            NodeEntry entry = requireNonNull(books.get(name));
            if (entry.isEmpty()) {
                books.remove(name);
            }
            action.accept(name, entry);
        }
    }

    private void refile(PodInfo pod, @Nullable IndexedPod from, @Nullable IndexedPod to) {
        if (from != null && !from.equals(to)) {
            shelf(from).remove(pod.uid());
        }
        if (to != null) {
            shelf(to).put(pod.uid(), pod);
        }
    }

    private @Nullable IndexedPod filing(PodInfo pod) {
        PodFacts facts = pod.facts();
        if (facts.bound()) {
            return new IndexedPod(facts.node(), PodState.BOUND);
        }
        if (!pod.demand().wantsDevices() || facts.deleting()) {
            return null;
        }
        Optional<String> claimed = Optional.ofNullable(queued.get(pod.uid())).or(() -> intentNode(pod));
        if (claimed.isPresent()) {
            return new IndexedPod(claimed.get(), PodState.CLAIMING);
        }
        return facts.nominatedNode().isEmpty() ? null : new IndexedPod(facts.nominatedNode(), PodState.NOMINATED);
    }

    /** The API server binds no pod that is being deleted, so its intent is in nobody's way. */
    private static Optional<String> intentNode(PodInfo pod) {
        return pod.facts().bound() || pod.facts().deleting()
                ? Optional.empty()
                : Intent.of(pod.facts()).map(Intent::node);
    }

    private Map<String, PodInfo> shelf(IndexedPod filing) {
        NodeEntry entry = open(filing.node());
        return switch (filing.state()) {
            case BOUND -> entry.bound;
            case CLAIMING -> entry.claiming;
            case NOMINATED -> entry.nominated;
        };
    }

    /** The node's book, whose view is then built again. */
    NodeEntry open(String name) {
        changed.add(name);
        return books.computeIfAbsent(name, unused -> new NodeEntry(vendors));
    }
}
