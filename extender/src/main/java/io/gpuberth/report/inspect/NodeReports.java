package io.gpuberth.report.inspect;

import io.gpuberth.device.Hook;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Device;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.explain.Room;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.report.SuggestedLimits;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Describes the nodes of a cache. */
public final class NodeReports {
    private final ClusterCache cache;

    public NodeReports(ClusterCache cache) {
        this.cache = cache;
    }

    /** The nodes named, or else all that have devices and, given a namespace, pods of it. */
    public static List<NodeReport> inspect(ClusterSnapshot snapshot, List<String> names, String namespace) {
        NodeReports reports = new NodeReports(snapshot.cache());
        Stream<NodeView> nodes = names.isEmpty()
                ? snapshot.cache().views().stream()
                        .filter(node ->
                                reports.hasDevices(node) && (namespace.isEmpty() || hasDevicePodsOf(node, namespace)))
                : names.stream().map(snapshot::node);
        return nodes.map(node -> reports.of(node, namespace)).toList();
    }

    /** Whether there is anything to say of the node. */
    public boolean hasDevices(NodeView node) {
        return !node.idle().pools().isEmpty()
                || !node.faults().isEmpty()
                || partitioning(node).isPresent()
                || !NodeTroubles.overcommitted(node, Set.of()).isEmpty();
    }

    /** With a namespace, only its pods are named. The amounts in use always count every pod. */
    public NodeReport of(NodeView node, String namespace) {
        RoomReports room = new RoomReports(node, namespace);
        return new NodeReport(
                node.name(),
                node.facts().ready(),
                node.facts().cordoned(),
                node.offered().pools().stream()
                        .map(pool -> pool(node, pool, namespace))
                        .toList(),
                partitioning(node).orElse(null),
                NodeTroubles.faults(node),
                NodeTroubles.of(node, cache),
                room.reservations(),
                room.evictions());
    }

    public static boolean hasDevicePodsOf(NodeView node, String namespace) {
        return devicePods(node).anyMatch(pod -> pod.facts().namespace().equals(namespace));
    }

    public static Stream<PodInfo> devicePods(NodeView node) {
        return Stream.concat(
                        node.boundPods().stream().map(BoundPod::pod),
                        node.assumedPods().stream().map(AssumedPod::pod))
                .filter(pod -> pod.demand().wantsDevices());
    }

    private Optional<NodeReport.Partitioning> partitioning(NodeView node) {
        return cache.vendors().hooks(PartitioningHook.class).stream()
                .flatMap(hook -> hook.partitioning(node.facts(), cache.watchedObjects()).stream())
                .findFirst();
    }

    private NodeReport.PoolReport pool(NodeView node, Pool pool, String namespace) {
        Map<String, List<NodeReport.PodOnDevice>> holders = new HashMap<>();
        BiConsumer<PodInfo, Allocation> add = (pod, allocation) -> {
            if (namespace.isEmpty() || pod.facts().namespace().equals(namespace)) {
                allocation
                        .footprint(pool.resource())
                        .forEach((device, load) -> holders.computeIfAbsent(device, unused -> new ArrayList<>())
                                .add(new NodeReport.PodOnDevice(
                                        pod.facts().namespace(),
                                        pod.facts().name(),
                                        NodeReport.PodStage.of(pod.facts()),
                                        DeviceAmount.of(load, pool))));
            }
        };
        node.boundPods().forEach(boundPod -> add.accept(boundPod.pod(), boundPod.allocation()));
        node.assumedPods().forEach(assumed -> add.accept(assumed.pod(), assumed.plan()));
        List<NodeReport.DeviceReport> devices = new ArrayList<>();
        for (int at = 0; at < pool.devices().size(); at++) {
            Device device = pool.devices().get(at);
            devices.add(new NodeReport.DeviceReport(
                    device.id(),
                    device.type(),
                    device.mode(),
                    NodeReport.Health.of(device.status()),
                    pool.loads().get(at).shareOf(device.capacity()),
                    pool.overfilled(at),
                    DeviceAmount.of(device.capacity(), pool),
                    DeviceAmount.of(pool.loads().get(at), pool),
                    holders.getOrDefault(device.id(), List.of()).stream()
                            .sorted(Comparator.comparing(NodeReport.PodOnDevice::namespace)
                                    .thenComparing(NodeReport.PodOnDevice::name))
                            .toList()));
        }
        Pool open = asOffered(node, pool);
        Refusal closed = open.closed();
        return new NodeReport.PoolReport(
                cache.vendors().of(pool.resource()).name(),
                pool.resource(),
                pool.plugin().is(Plugin.Trait.STEERABLE),
                pool.plugin().is(Plugin.Trait.SHARING),
                pool.plugin().is(Plugin.Trait.REPLICAS),
                replicatedCards(node, pool),
                closed == null ? "" : RefusalMessages.of(closed),
                largest(open),
                devices);
    }

    private long replicatedCards(NodeView node, Pool pool) {
        return cache.vendors()
                .of(pool.resource())
                .hook(Hook.ReplicaHook.class)
                .filter(hook -> pool.plugin().is(Plugin.Trait.REPLICAS))
                .map(hook -> hook.cardsBehind(node.facts(), pool))
                .orElse(0L);
    }

    /** What a new pod can count on: none of the room that is kept for others, and nothing on a node that is down. */
    private static Pool asOffered(NodeView node, Pool pool) {
        if (!node.facts().ready()) {
            return pool.closedBy(Refusal.never(Reason.FENCED, pool.resource(), NodeTroubles.NOT_READY));
        }
        Pool rest = pool;
        for (AssumedPod reserved : node.reservations()) {
            rest = rest.with(reserved.plan().footprint(pool.resource()));
        }
        return rest;
    }

    private NodeReport.LargestRequest largest(Pool pool) {
        Room room = Room.of(pool);
        String text;
        if (room.wholeDevices() > 0 && !SuggestedLimits.countsMemory(pool)) {
            text = pool.resource() + ": " + room.wholeDevices();
        } else if (room.memory() > 0) {
            String share = SuggestedLimits.text(SuggestedLimits.share(
                    cache.vendors(), pool, room.memory(), room.cores() > 0 ? room.cores() : null));
            text = share.isEmpty() || SuggestedLimits.countsMemory(pool) ? share : pool.resource() + ": 1, " + share;
        } else {
            text = "";
        }
        return new NodeReport.LargestRequest(
                room.wholeDevices(), room.memory() * pool.plugin().memoryUnitBytes(), room.cores(), text);
    }
}
