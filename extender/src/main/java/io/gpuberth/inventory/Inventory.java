package io.gpuberth.inventory;

import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.Documents;
import io.gpuberth.cluster.Loop;
import io.gpuberth.cluster.NodeFacts;
import io.gpuberth.cluster.PodFacts;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Source;
import io.gpuberth.model.Demand;
import io.gpuberth.model.policy.Census;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * This replica's view of the cluster. It changes on the loop alone; readers on other threads take no lock, and may
 * use every method that does not say otherwise.
 */
public final class Inventory {
    /** Told of changes on the loop, after the views show them. */
    public interface Listener {
        /** Null stands for a pod that is absent or finished. */
        default void podChanged(@Nullable KnownPod before, @Nullable KnownPod after) {}

        default void nodeChanged(NodeView node) {}

        /** A pod that carries Berth's finalizer has changed. It may be finished. */
        default void finalizerSeen(PodFacts pod) {}
    }

    private static final Duration REFRESH = Duration.ofMillis(500);

    private record PodChange(
            @Nullable KnownPod before, @Nullable KnownPod after) {}

    private final Loop loop;
    private final Vendors vendors;
    private final Census census = new Census();
    private final Watches watches;
    private final Books books;
    private final PodOutcomes outcomes;
    private final Quotas quotas;
    private final Mirror<KnownPod> podMirror;
    private final Map<String, NodeSlot> slots = new ConcurrentHashMap<>();
    private final BitSet indexes = new BitSet();
    private final Map<String, Budget> budgets = new ConcurrentHashMap<>();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private final Map<Ref, JsonNode> documentsByRef = new HashMap<>();
    private final Map<String, PodFacts> withFinalizer = new LinkedHashMap<>();
    private final Set<String> refreshing = new HashSet<>();
    private List<PodChange> untold = new ArrayList<>();
    private List<PodFacts> untoldFinalizers = new ArrayList<>();
    private boolean documentsChanged;
    private boolean nodesCameOrWent;
    private long lastStamp;
    private volatile Directory directory = new Directory(List.of());
    private volatile Policies policies;
    private volatile Documents documents = Documents.NONE;
    private volatile long revision;

    public Inventory(Cluster cluster, Loop loop, Vendors vendors, Policies policies, Duration staleAfter) {
        this.loop = loop;
        this.vendors = vendors;
        this.policies = policies;
        this.watches = new Watches(cluster, loop, staleAfter);
        this.books = new Books(vendors);
        this.outcomes = new PodOutcomes(loop, books);
        this.quotas = new Quotas(vendors.resources());
        this.podMirror = new Mirror<>(Source.PODS, loop, new PodReader(vendors)::read, this::setPod, this::publish);
    }

    public void listen(Listener listener) {
        listeners.add(listener);
    }

    public void start() {
        loop.execute(() -> {
            watches.add(Source.PODS, podMirror);
            watch(
                    Source.NODES,
                    vendors.facts()::node,
                    (name, node) -> books.setNode(name, node, documents, loop.nanos()));
            watch(Source.QUOTAS, quotas::read, quotas::set);
            watch(Source.BUDGETS, Budget::read, (key, budget) -> budgets.compute(key, (unused, old) -> budget));
            watchDocuments();
            watches.markStarted();
        });
    }

    public Vendors vendors() {
        return vendors;
    }

    /** With the mix of the pods that are bound now. The same object until that changes, which is seldom. */
    public Policies policies() {
        return policies;
    }

    public Watches watches() {
        return watches;
    }

    public Quotas quotas() {
        return quotas;
    }

    public Collection<Budget> budgets() {
        return Collections.unmodifiableCollection(budgets.values());
    }

    public Documents documents() {
        return documents;
    }

    /** Grows with every change. */
    public long revision() {
        return revision;
    }

    public @Nullable NodeSlot slot(String node) {
        return slots.get(node);
    }

    public Directory directory() {
        return directory;
    }

    public Collection<NodeSlot> slots() {
        return Collections.unmodifiableCollection(slots.values());
    }

    public @Nullable NodeView view(String node) {
        NodeSlot slot = slots.get(node);
        return slot == null ? null : slot.view();
    }

    /** Sorted by name. */
    public List<NodeView> views() {
        return slots.values().stream()
                .map(NodeSlot::view)
                .sorted(Comparator.comparing(NodeView::name))
                .toList();
    }

    /** A Node object judged as it was sent, with the pods that are known on a node of its name. */
    public NodeView viewOf(NodeFacts sent) {
        NodeView known = view(sent.name());
        if (known != null && known.facts().equals(sent)) {
            return known;
        }
        NodeBook book = known == null ? new NodeBook(vendors) : new NodeBook(vendors).withPodsOf(known);
        book.setNode(sent, documents, loop.nanos());
        return book.build(null, policies(), loop.nanos(), 0);
    }

    /** The live pod of that name, whatever its UID. */
    public @Nullable KnownPod pod(Ref pod) {
        return books.pods().get(pod.key());
    }

    public @Nullable KnownPod pod(Ref pod, String uid) {
        KnownPod known = pod(pod);
        return known != null && known.uid().equals(uid) ? known : null;
    }

    public Collection<KnownPod> pods() {
        return books.pods().values();
    }

    /** Whether the views are whole and fresh. On the loop only. */
    public boolean settled() {
        return !watches.anyListing() && watches.unready().isEmpty();
    }

    /** Whether the views show every write to a pod up to this version. On the loop only. */
    public boolean reached(long version) {
        return podMirror.reached() >= version && settled();
    }

    /** Unbound pods with an intent for the node. On the loop only. */
    public Collection<KnownPod> intents(String node) {
        return books.intents(node);
    }

    /** Unbound pods with an intent for any node. On the loop only. */
    public Stream<KnownPod> intents() {
        return books.intents();
    }

    /** By key, the pods that carry Berth's finalizer, finished ones too. On the loop only. */
    public Map<String, PodFacts> podsWithFinalizer() {
        return Collections.unmodifiableMap(withFinalizer);
    }

    /** The lanes that a new pod must find empty on the node. */
    public Set<String> lanes(KnownPod pod, NodeView node) {
        Set<String> lanes = new HashSet<>(vendors.lanes(pod.demand(), node.idle()));
        pod.demand().needs().forEach(need -> lanes.add(need.resource()));
        return lanes;
    }

    /** Counts a bind of this replica's against its node; a null node ends that. On the loop only. */
    public void queue(KnownPod pod, @Nullable String node) {
        books.setQueued(pod, node);
        publish();
    }

    private <T> void watch(Source source, Function<JsonNode, T> reader, Mirror.Sink<T> sink) {
        watches.add(source, new Mirror<>(source, loop, reader, sink, this::publish));
    }

    private void watchDocuments() {
        for (Vendor vendor : vendors.all()) {
            for (Source source : vendor.sources(documents)) {
                if (!watches.has(source)) {
                    watch(source, Inventory::trimmed, (key, document) -> setDocument(source, key, document));
                }
            }
        }
    }

    private static JsonNode trimmed(JsonNode document) {
        JsonNode copy = document.deepCopy();
        if (copy.path("metadata") instanceof ObjectNode metadata) {
            metadata.remove(List.of("managedFields", "annotations"));
        }
        return copy;
    }

    private void setDocument(Source source, String key, @Nullable JsonNode document) {
        int slash = key.indexOf('/');
        documentsByRef.compute(
                new Ref(source.kind(), key.substring(0, Math.max(0, slash)), key.substring(slash + 1)),
                (unused, old) -> document);
        documentsChanged = true;
    }

    private void setPod(String key, @Nullable KnownPod read) {
        KnownPod before = books.pods().get(key);
        KnownPod after = read == null || read.facts().phase() == PodFacts.Phase.FINISHED ? null : read;
        books.setPod(key, after);
        outcomes.podChanged(key, before, read);
        if (read != null && read.facts().hasFinalizer()) {
            withFinalizer.put(key, read.facts());
            untoldFinalizers.add(read.facts());
        } else {
            withFinalizer.remove(key);
        }
        census.replacePod(placed(before), placed(after));
        if (before != null || after != null) {
            untold.add(new PodChange(before, after));
        }
    }

    private static @Nullable Demand placed(@Nullable KnownPod pod) {
        return pod != null && pod.facts().bound() ? pod.demand() : null;
    }

    /** Rebuilds the views of the nodes that changed. While a list comes in, readers keep the last whole ones. */
    private void publish() {
        if (documentsChanged) {
            documentsChanged = false;
            documents = new Documents(Map.copyOf(documentsByRef));
            books.readDevices(documents);
            watchDocuments();
        }
        if (watches.anyListing()) {
            return;
        }
        List<NodeView> published = new ArrayList<>();
        books.drainChanged((name, book) -> publish(name, book).ifPresent(published::add));
        if (nodesCameOrWent) {
            nodesCameOrWent = false;
            directory = new Directory(slots.values());
        }
        adoptMix();
        // The revision moves only once the views show, so a reader never takes an old view for a new one.
        revision = ++lastStamp;
        List<PodChange> changes = untold;
        untold = new ArrayList<>();
        List<PodFacts> finalizers = untoldFinalizers;
        untoldFinalizers = new ArrayList<>();
        for (Listener listener : listeners) {
            published.forEach(listener::nodeChanged);
            changes.forEach(change -> listener.podChanged(change.before(), change.after()));
            finalizers.forEach(listener::finalizerSeen);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only the loop writes it
    private void adoptMix() {
        policies = policies.with(census.mix());
    }

    private Optional<NodeView> publish(String name, NodeBook book) {
        NodeSlot slot = slots.get(name);
        NodeView before = slot == null ? null : slot.view();
        long next = ++lastStamp;
        NodeView after = book.hasNode() ? book.build(before, policies(), loop.nanos(), next) : null;
        if (after != null && slot != null) {
            slot.publish(after, next);
        } else if (after != null) {
            int index = indexes.nextClearBit(0);
            indexes.set(index);
            slots.put(name, new NodeSlot(index, after, next));
        } else if (slot != null) {
            indexes.clear(slot.index());
            slots.remove(name);
        }
        nodesCameOrWent |= (after == null) != (slot == null);
        quotas.nodeChanged(name, after, book.bound.values());
        census.replaceNode(before == null ? null : before.idle(), after == null ? null : after.idle());
        if (book.changesWithTime(loop.nanos())) {
            refreshLater(name);
        }
        return Optional.ofNullable(after);
    }

    /** At short intervals, so that one timer for a node will do whatever happens to it meanwhile. */
    private void refreshLater(String name) {
        if (refreshing.add(name)) {
            loop.schedule(REFRESH, () -> {
                refreshing.remove(name);
                books.open(name);
                publish();
            });
        }
    }
}
