package io.gpuberth.inventory;

import static java.util.Objects.requireNonNull;

import io.gpuberth.cluster.Documents;
import io.gpuberth.cluster.NodeFacts;
import io.gpuberth.cluster.PodFacts;
import io.gpuberth.vendor.Intent;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Vendors;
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
final class Books {

    private enum Shelf {
        BOUND,
        CLAIMING,
        NOMINATED
    }

    private record Filing(String node, Shelf shelf) {}

    private final Vendors vendors;
    private final Map<String, KnownPod> pods = new ConcurrentHashMap<>();
    /** By UID, the nodes of this replica's binds, which count before their intents show in the watch. */
    private final Map<String, String> queued = new HashMap<>();

    private final Map<String, NodeBook> books = new HashMap<>();
    private final Map<String, Map<String, KnownPod>> intentsByNode = new HashMap<>();
    private Set<String> changed = new LinkedHashSet<>();

    Books(Vendors vendors) {
        this.vendors = vendors;
    }

    /** Safe on any thread. */
    Map<String, KnownPod> pods() {
        return Collections.unmodifiableMap(pods);
    }

    Collection<KnownPod> intents(String node) {
        return intentsByNode.getOrDefault(node, Map.of()).values();
    }

    Stream<KnownPod> intents() {
        return intentsByNode.values().stream().flatMap(intents -> intents.values().stream());
    }

    void setPod(String key, @Nullable KnownPod after) {
        KnownPod before = pods.get(key);
        if (before != null && (after == null || !after.uid().equals(before.uid()))) {
            refile(before, filing(before), null);
            queued.remove(before.uid());
        }
        Filing old = before != null && after != null && after.uid().equals(before.uid()) ? filing(before) : null;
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
        refile(after, old != null || bind == null ? old : new Filing(bind, Shelf.CLAIMING), filing(after));
    }

    /** Counts the pod against the node, or with a null node stops doing so. */
    void setQueued(KnownPod sent, @Nullable String node) {
        KnownPod watched = pods.get(sent.facts().ref().key());
        boolean known = watched != null && watched.uid().equals(sent.uid());
        KnownPod pod = watched != null && known ? watched : sent;
        Filing old = known || queued.containsKey(pod.uid()) ? filing(pod) : null;
        if (node == null) {
            queued.remove(pod.uid());
        } else {
            queued.put(pod.uid(), node);
        }
        Filing now = known || node != null ? filing(pod) : null;
        // A watched pod that stays on its shelf is there as it is already.
        if (!known || !Objects.equals(old, now)) {
            refile(pod, old, now);
        }
    }

    void setNode(String name, @Nullable NodeFacts node, Documents documents, long now) {
        open(name).setNode(node, documents, now);
    }

    void readDevices(Documents documents) {
        books.forEach((name, book) -> {
            if (book.setDocuments(documents)) {
                changed.add(name);
            }
        });
    }

    /** Hands over each book that changed since the last call. */
    void drainChanged(BiConsumer<String, NodeBook> action) {
        Set<String> names = changed;
        changed = new LinkedHashSet<>();
        for (String name : names) {
            NodeBook book = requireNonNull(books.get(name));
            if (book.isEmpty()) {
                books.remove(name);
            }
            action.accept(name, book);
        }
    }

    private void refile(KnownPod pod, @Nullable Filing from, @Nullable Filing to) {
        if (from != null && !from.equals(to)) {
            shelf(from).remove(pod.uid());
        }
        if (to != null) {
            shelf(to).put(pod.uid(), pod);
        }
    }

    private @Nullable Filing filing(KnownPod pod) {
        PodFacts facts = pod.facts();
        if (facts.bound()) {
            return new Filing(facts.node(), Shelf.BOUND);
        }
        if (!pod.demand().wantsDevices() || facts.deleting()) {
            return null;
        }
        Optional<String> claimed = Optional.ofNullable(queued.get(pod.uid())).or(() -> intentNode(pod));
        if (claimed.isPresent()) {
            return new Filing(claimed.get(), Shelf.CLAIMING);
        }
        return facts.nominatedNode().isEmpty() ? null : new Filing(facts.nominatedNode(), Shelf.NOMINATED);
    }

    /** The API server binds no pod that is being deleted, so its intent is in nobody's way. */
    private static Optional<String> intentNode(KnownPod pod) {
        return pod.facts().bound() || pod.facts().deleting()
                ? Optional.empty()
                : Intent.of(pod.facts()).map(Intent::node);
    }

    private Map<String, KnownPod> shelf(Filing filing) {
        NodeBook book = open(filing.node());
        return switch (filing.shelf()) {
            case BOUND -> book.bound;
            case CLAIMING -> book.claiming;
            case NOMINATED -> book.nominated;
        };
    }

    /** The node's book, whose view is then built again. */
    NodeBook open(String name) {
        changed.add(name);
        return books.computeIfAbsent(name, unused -> new NodeBook(vendors));
    }
}
