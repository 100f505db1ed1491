package io.gpuberth.scheduler.cache;

import io.gpuberth.device.Hook.WatchHook;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.kube.DisruptionBudget;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchClient;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.policy.Census;
import io.gpuberth.model.policy.Policies;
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
public final class ClusterCache {
    /** Told of changes on the loop, after the views show them. */
    public interface Listener {
        /** Null stands for a pod that is absent or finished. */
        default void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {}

        /** Only of served nodes. */
        default void nodeChanged(NodeView node) {}

        /** A node that the scope leaves out has changed, or has just left it. */
        default void outsideNodeChanged(NodeView node) {}

        /** A pod that carries Berth's finalizer has changed. It may be finished. */
        default void finalizerSeen(PodFacts pod) {}
    }

    private static final Duration REFRESH = Duration.ofMillis(500);

    /** For a group's first Binding to follow its plan. */
    private static final Duration GROUP_EXPECTED_FOR = Duration.ofSeconds(5);

    private record PodChange(
            @Nullable PodInfo before, @Nullable PodInfo after) {}

    private final EventLoop loop;
    private final Vendors vendors;
    private final ServedScope scope;
    private final VolumeClaims volumeClaims = new VolumeClaims();
    private final PodGroups groups = new PodGroups();
    private final DraInventory dra;
    private final Census census = new Census();
    private final Watches watches;
    private final PodIndex podIndex;
    private final HandOffOutcomes outcomes;
    private final MovingPods movingPods;
    private final Quotas quotas;
    private final Reflector<PodInfo> podReflector;
    private final Map<String, NodeView> views = new ConcurrentHashMap<>();
    private final Map<String, NodeView> outsideViews = new ConcurrentHashMap<>();
    private final BitSet indexes = new BitSet();
    private final Map<String, DisruptionBudget> budgets = new ConcurrentHashMap<>();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private final Map<ObjectRef, JsonNode> watchedByRef = new HashMap<>();
    private final Map<String, PodFacts> withFinalizer = new LinkedHashMap<>();
    private final Set<String> refreshing = new HashSet<>();
    private List<PodChange> unannounced = new ArrayList<>();
    private List<PodFacts> unannouncedFinalizers = new ArrayList<>();
    private boolean watchedChanged;
    private long lastRevision;
    private volatile Policies policies;
    private volatile WatchedObjects watchedObjects = WatchedObjects.NONE;
    private volatile long revision;

    public ClusterCache(
            WatchClient cluster,
            EventLoop loop,
            Vendors vendors,
            Policies policies,
            Duration staleAfter,
            ServedScope scope) {
        this.scope = scope;
        this.dra = new DraInventory(vendors);
        this.loop = loop;
        this.vendors = vendors;
        this.policies = policies;
        this.watches = new Watches(cluster, loop, staleAfter);
        this.podIndex = new PodIndex(this::newEntry, volumeClaims, groups);
        this.outcomes = new HandOffOutcomes(loop, podIndex);
        this.movingPods = new MovingPods(podIndex, loop);
        this.quotas = new Quotas(vendors.resources(), new KeptQuota(groups, movingPods));
        this.podReflector =
                new Reflector<>(WatchSource.PODS, loop, new PodReader(vendors)::read, this::setPod, this::publish);
    }

    public void listen(Listener listener) {
        listeners.add(listener);
    }

    public void start() {
        loop.execute(() -> {
            watches.add(WatchSource.PODS, podReflector);
            watch(WatchSource.NODES, vendors.facts()::node, (name, node) -> {
                podIndex.setNode(name, node, watchedObjects, loop.nanos());
                movingPods.nodeChanged(name, node);
            });
            watch(WatchSource.QUOTAS, quotas::read, quotas::set);
            watch(
                    WatchSource.BUDGETS,
                    DisruptionBudget::read,
                    (key, budget) -> budgets.compute(key, (unused, old) -> budget));
            watch(WatchSource.VOLUME_CLAIMS, VolumeClaims.VolumeClaim::read, (key, claim) -> {
                volumeClaims.set(key, claim);
                podIndex.volumeClaimChanged(key);
            });
            watch(WatchSource.DEVICE_CLASSES, DraInventory.DeviceClass::read, this::setDeviceClass);
            watchVendorObjects();
            watches.markStarted();
        });
    }

    public Vendors vendors() {
        return vendors;
    }

    public LabelSelector nodeSelector() {
        return scope.nodes();
    }

    /** Whether the pod is Berth's to write to and report on, and not another GPU scheduler's. */
    public boolean serves(PodFacts pod) {
        return pod.bound()
                ? scope.nodes().selectsEverything() || views.containsKey(pod.node())
                : scope.includesWaiting(pod);
    }

    public VolumeClaims volumeClaims() {
        return volumeClaims;
    }

    public MovingPods movingPods() {
        return movingPods;
    }

    public PodGroups groups() {
        return groups;
    }

    public DraInventory dra() {
        return dra;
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

    public Collection<DisruptionBudget> budgets() {
        return Collections.unmodifiableCollection(budgets.values());
    }

    public WatchedObjects watchedObjects() {
        return watchedObjects;
    }

    /** Grows with every change. */
    public long revision() {
        return revision;
    }

    /** The served nodes, in no order, and changing as they are read. */
    public Collection<NodeView> nodes() {
        return Collections.unmodifiableCollection(views.values());
    }

    /** Null for a node that is not known, or not served. */
    public @Nullable NodeView view(String node) {
        return views.get(node);
    }

    /** The nodes that the scope leaves out. Their pods still count against quotas. */
    public Collection<NodeView> outsideNodes() {
        return Collections.unmodifiableCollection(outsideViews.values());
    }

    public boolean isOutside(String node) {
        return outsideViews.containsKey(node);
    }

    /** Served or not. */
    public @Nullable NodeView anyView(String node) {
        NodeView served = views.get(node);
        return served != null ? served : outsideViews.get(node);
    }

    /** Sorted by name. */
    public List<NodeView> views() {
        return nodes().stream().sorted(Comparator.comparing(NodeView::name)).toList();
    }

    /** Served or not, sorted by name. */
    public List<NodeView> allViews() {
        return Stream.concat(nodes().stream(), outsideNodes().stream())
                .sorted(Comparator.comparing(NodeView::name))
                .toList();
    }

    /** A Node object taken as it was sent, with the pods that are known on a node of its name. */
    public NodeView viewOf(NodeFacts sent) {
        NodeView known = anyView(sent.name());
        if (known != null && known.facts().equals(sent)) {
            return known;
        }
        NodeEntry entry = known == null ? newEntry() : newEntry().withPodsOf(known);
        entry.setNode(sent, watchedObjects, loop.nanos());
        return entry.build(null, policies(), loop.nanos(), NodeView.NOT_CACHED, 0);
    }

    /** The live pod of that name, whatever its UID. */
    public @Nullable PodInfo pod(ObjectRef pod) {
        return podIndex.pods().get(pod.key());
    }

    public @Nullable PodInfo pod(ObjectRef pod, String uid) {
        PodInfo known = pod(pod);
        return known != null && known.uid().equals(uid) ? known : null;
    }

    public Collection<PodInfo> pods() {
        return podIndex.pods().values();
    }

    /** Whether the views are whole and fresh. On the loop only. */
    public boolean settled() {
        loop.assertOnLoop();
        return !watches.anyListing() && watches.unready().isEmpty();
    }

    /** Whether the views show every write to a pod up to this version. On the loop only. */
    public boolean reached(long version) {
        loop.assertOnLoop();
        return podReflector.reached() >= version && settled();
    }

    /** Unbound pods with an intent for the node. On the loop only. */
    public Collection<PodInfo> intents(String node) {
        loop.assertOnLoop();
        return podIndex.intents(node);
    }

    /** Unbound pods with an intent for any node. On the loop only. */
    public Stream<PodInfo> intents() {
        loop.assertOnLoop();
        return podIndex.intents();
    }

    /** By key, the pods that carry Berth's finalizer, finished ones too. On the loop only. */
    public Map<String, PodFacts> podsWithFinalizer() {
        loop.assertOnLoop();
        return Collections.unmodifiableMap(withFinalizer);
    }

    /** The lanes that a new pod must find empty on the node. */
    public Set<String> lanes(PodInfo pod, NodeView node) {
        Set<String> lanes = new HashSet<>(vendors.lanes(pod.demand(), node.idle()));
        pod.demand().needs().forEach(need -> lanes.add(need.resource()));
        return lanes;
    }

    /** Counts a bind of this replica's against its node; a null node ends that. On the loop only. */
    public void setOwnBind(PodInfo pod, @Nullable String node) {
        loop.assertOnLoop();
        podIndex.setOwnBind(pod, node);
        publish();
    }

    /** Keeps room on the node for a pod that will reach bind late; a null node ends that. On the loop only. */
    public void hold(PodInfo pod, @Nullable String node) {
        loop.assertOnLoop();
        podIndex.setHold(pod, node);
        publish();
    }

    /** Keeps room briefly for the members of a group that is about to start, by UID; no nodes end that. On the loop only. */
    public void expectGroup(PodGroup group, Map<String, String> nodes) {
        loop.assertOnLoop();
        groups.expect(group.key(), nodes, podIndex::groupRoomChanged);
        publish();
        if (!nodes.isEmpty()) {
            loop.schedule(GROUP_EXPECTED_FOR, () -> {
                groups.expire(group.key(), nodes, podIndex::groupRoomChanged);
                publish();
            });
        }
    }

    private NodeEntry newEntry() {
        return new NodeEntry(vendors, scope.nodes(), dra, groups);
    }

    /** Slices are large, so they are watched only once a class makes them matter. */
    private void setDeviceClass(String key, DraInventory.@Nullable DeviceClass read) {
        dra.setClass(key, read).forEach(podIndex::touch);
        if (!dra.classes().isEmpty() && !watches.has(WatchSource.RESOURCE_SLICES)) {
            watch(
                    WatchSource.RESOURCE_SLICES,
                    DraInventory.ResourceSlice::read,
                    (name, slice) -> dra.setSlice(name, slice).forEach(podIndex::touch));
        }
    }

    private <T> void watch(WatchSource source, Function<JsonNode, T> reader, Reflector.Sink<T> sink) {
        watches.add(source, new Reflector<>(source, loop, reader, sink, this::publish));
    }

    private void watchVendorObjects() {
        for (WatchHook hook : vendors.hooks(WatchHook.class)) {
            for (WatchSource source : hook.sources(watchedObjects)) {
                if (!watches.has(source)) {
                    watch(source, ClusterCache::trimmed, (key, object) -> setWatchedObject(source, key, object));
                }
            }
        }
    }

    private static JsonNode trimmed(JsonNode object) {
        JsonNode copy = object.deepCopy();
        if (copy.path("metadata") instanceof ObjectNode metadata) {
            metadata.remove(List.of("managedFields", "annotations"));
        }
        return copy;
    }

    private void setWatchedObject(WatchSource source, String key, @Nullable JsonNode object) {
        int slash = key.indexOf('/');
        watchedByRef.compute(
                new ObjectRef(source.kind(), key.substring(0, Math.max(0, slash)), key.substring(slash + 1)),
                (unused, old) -> object);
        watchedChanged = true;
    }

    private void setPod(String key, @Nullable PodInfo read) {
        PodInfo before = podIndex.pods().get(key);
        PodInfo after = read == null || read.facts().phase() == PodFacts.PodPhase.FINISHED ? null : read;
        podIndex.setPod(key, after);
        groups.setPod(key, read, podIndex::groupRoomChanged);
        outcomes.podChanged(key, before, read);
        movingPods.podChanged(before, after);
        if (read != null && read.facts().hasFinalizer()) {
            withFinalizer.put(key, read.facts());
            unannouncedFinalizers.add(read.facts());
        } else {
            withFinalizer.remove(key);
        }
        census.replacePod(placed(before), placed(after));
        if (before != null || after != null) {
            unannounced.add(new PodChange(before, after));
        }
    }

    private static @Nullable Demand placed(@Nullable PodInfo pod) {
        return pod != null && pod.facts().bound() ? pod.demand() : null;
    }

    /** Rebuilds the views of the nodes that changed. While a list comes in, readers keep the last whole ones. */
    private void publish() {
        loop.assertOnLoop();
        if (watchedChanged) {
            watchedChanged = false;
            watchedObjects = new WatchedObjects(Map.copyOf(watchedByRef));
            podIndex.readDevices(watchedObjects);
            watchVendorObjects();
        }
        if (watches.anyListing()) {
            return;
        }
        List<NodeView> published = new ArrayList<>();
        podIndex.drainChanged((name, entry) -> publish(name, entry).ifPresent(published::add));
        adoptMix();
        // The revision moves only once the views show, so a reader never takes an old view for a new one.
        revision = ++lastRevision;
        List<PodChange> changes = unannounced;
        unannounced = new ArrayList<>();
        List<PodFacts> finalizers = unannouncedFinalizers;
        unannouncedFinalizers = new ArrayList<>();
        for (Listener listener : listeners) {
            for (NodeView node : published) {
                if (node.served()) {
                    listener.nodeChanged(node);
                } else {
                    listener.outsideNodeChanged(node);
                }
            }
            changes.forEach(change -> listener.podChanged(change.before(), change.after()));
            finalizers.forEach(listener::finalizerSeen);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only the loop writes it
    private void adoptMix() {
        policies = policies.with(census.mix());
    }

    private Optional<NodeView> publish(String name, NodeEntry entry) {
        NodeView before = anyView(name);
        int index = before == null ? indexes.nextClearBit(0) : before.index();
        NodeView after = entry.hasNode() ? entry.build(before, policies(), loop.nanos(), index, ++lastRevision) : null;
        indexes.set(index, after != null);
        outsideViews.compute(name, (unused, old) -> after == null || after.served() ? null : after);
        views.compute(name, (unused, old) -> after != null && after.served() ? after : null);
        quotas.nodeChanged(name, after, entry.bound.values());
        census.replaceNode(servedDevices(before), servedDevices(after));
        if (entry.changesWithTime(loop.nanos())) {
            refreshLater(name);
        }
        return Optional.ofNullable(after);
    }

    private static @Nullable NodeState servedDevices(@Nullable NodeView node) {
        return node != null && node.served() ? node.idle() : null;
    }

    /** At short intervals, so that one timer for a node will do whatever happens to it meanwhile. */
    private void refreshLater(String name) {
        if (refreshing.add(name)) {
            loop.schedule(REFRESH, () -> {
                refreshing.remove(name);
                podIndex.touch(name);
                publish();
            });
        }
    }
}
