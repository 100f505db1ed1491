package io.gpuberth.server.metrics;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.Pool;
import io.gpuberth.report.Gauges;
import io.gpuberth.report.usage.NamespaceUsages;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.server.Replica;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The state of a replica and of the cluster that it sees. Every ready replica reports the same cluster. */
public final class ViewGauges implements Consumer<Gauges> {
    private final Replica replica;
    private final ClusterCache cache;
    private final String version;
    private final boolean perPod;

    public ViewGauges(Replica replica, String version, boolean perPod) {
        this.replica = replica;
        this.cache = replica.cache();
        this.version = version;
        this.perPod = perPod;
    }

    @Override
    public void accept(Gauges gauges) {
        boolean ready = cache.watches().unready().isEmpty();
        gauges.add("berth_build_info", "The release.", Labels.of("version", version), 1);
        gauges.add("berth_ready", "1 while the view is synced and fresh.", Labels.EMPTY, ready ? 1 : 0);
        gauges.add(
                "berth_binds_in_flight",
                "Binds that this replica is working on.",
                Labels.EMPTY,
                replica.binder().inFlight());
        cache.watches()
                .ages()
                .forEach((source, age) -> gauges.add(
                        "berth_watch_age_seconds",
                        "Time since the watch last heard from the API server.",
                        Labels.of("source", source),
                        age.toMillis() / 1e3));
        // A stale replica would disagree with the others.
        if (ready) {
            cluster(gauges);
        }
    }

    private void cluster(Gauges gauges) {
        List<NodeView> nodes = cache.views();
        long now = replica.loop().nanos();
        pending(gauges);
        NamespaceUsages.of(cache, "").forEach(usage -> NamespaceGauges.add(usage, gauges));
        count(
                gauges,
                "berth_served_nodes",
                "Nodes with devices that Berth serves.",
                nodes.stream().filter(NodeView::hasDevices));
        count(
                gauges,
                "berth_outside_nodes",
                "Nodes with devices that node-selector leaves out.",
                cache.outsideNodes().stream().filter(NodeView::hasDevices));
        count(
                gauges,
                "berth_waiting_groups",
                "Groups of pods that have yet to start.",
                cache.groups().waiting().stream());
        count(
                gauges,
                "berth_unlocated_pods",
                "Bound pods whose record is missing or wrong.",
                nodes.stream()
                        .flatMap(node -> node.boundPods().stream())
                        .filter(boundPod -> !boundPod.fault().isEmpty()));
        count(
                gauges,
                "berth_faulty_nodes",
                "Nodes with a fault in their inventory.",
                nodes.stream().filter(node -> !node.faults().isEmpty()));
        count(
                gauges,
                "berth_stalled_nodes",
                "Nodes whose kubelet has not taken up a device pod in time.",
                nodes.stream()
                        .filter(node -> node.handOffs()
                                .stalled(node.handOffs().stallsAt().keySet(), now)));
        count(
                gauges,
                "berth_overfilled_devices",
                "Devices whose pods hold more than they have.",
                nodes.stream()
                        .flatMap(node -> node.bound().pools().stream())
                        .flatMap(pool -> IntStream.range(0, pool.devices().size())
                                .filter(pool::overfilled)
                                .boxed()));
        for (NodeView node : nodes) {
            for (Pool pool : node.bound().pools()) {
                IntStream.range(0, pool.devices().size()).forEach(device -> device(gauges, node, pool, device));
            }
        }
    }

    private void pending(Gauges gauges) {
        List<PodInfo> pods = cache.pods().stream()
                .filter(pod -> pod.managed() && !pod.facts().bound() && cache.serves(pod.facts()))
                .toList();
        count(gauges, "berth_pending_pods", "Unbound pods that ask for a managed resource.", pods.stream());
        Map<String, Long> byResource = pods.stream()
                .flatMap(pod -> pod.demand().needs().stream())
                .collect(Collectors.groupingBy(Need::resource, Collectors.counting()));
        cache.vendors().resources().stream()
                .map(ManagedResource::pool)
                .distinct()
                .forEach(resource -> gauges.add(
                        "berth_pending_pods_by_resource",
                        "Unbound pods that ask for devices of one resource.",
                        Labels.of("resource", resource),
                        byResource.getOrDefault(resource, 0L).doubleValue()));
    }

    private void device(Gauges gauges, NodeView node, Pool pool, int at) {
        Device device = pool.devices().get(at);
        Load capacity = device.capacity();
        Load load = pool.loads().get(at);
        double unit = (double) pool.plugin().memoryUnitBytes();
        Labels labels = Labels.of("node", node.name(), "resource", pool.resource(), "device", device.id());
        String status = pool.closed() != null || !node.facts().ready()
                ? "fenced"
                : device.status().name().toLowerCase(Locale.ROOT);
        Labels info = labels.merge(Labels.of(
                "vendor",
                cache.vendors().of(pool.resource()).name(),
                "type",
                device.type(),
                "mode",
                device.mode(),
                "status",
                status));
        gauges.add("berth_device_info", "A device's vendor, type, mode and status.", info, 1);
        gauges.add(
                "berth_device_healthy",
                "0 for a device that is marked unhealthy.",
                labels,
                device.status() == Device.Status.UNHEALTHY ? 0 : 1);
        gauges.add(
                "berth_device_memory_capacity_bytes",
                "A device's memory; 0 when unknown.",
                labels,
                capacity.memory() * unit);
        gauges.add("berth_device_memory_allocated_bytes", "The memory promised to pods.", labels, load.memory() * unit);
        gauges.add("berth_device_slots_allocated", "Containers on the device.", labels, load.slots());
        if (capacity.slots() != Load.UNLIMITED_SLOTS) {
            gauges.add("berth_device_slots_capacity", "Containers that the device can take.", labels, capacity.slots());
        }
        if (capacity.cores() > 0) {
            gauges.add(
                    "berth_device_cores_capacity_ratio",
                    "The cores on offer; 1 is the whole card.",
                    labels,
                    capacity.cores() / 100.0);
            gauges.add(
                    "berth_device_cores_allocated_ratio", "The cores promised to pods.", labels, load.cores() / 100.0);
        }
        if (perPod) {
            node.podsOn(pool, device)
                    .forEach((pod, held) -> gauges.add(
                            "berth_pod_memory_allocated_bytes",
                            "The memory promised to one pod on one device.",
                            labels.merge(Labels.of(
                                    "pod_namespace",
                                    pod.facts().namespace(),
                                    "pod_name",
                                    pod.facts().name())),
                            held.memory() * unit));
        }
    }

    private static void count(Gauges gauges, String name, String help, Stream<?> things) {
        gauges.add(name, help, Labels.EMPTY, (double) things.count());
    }
}
