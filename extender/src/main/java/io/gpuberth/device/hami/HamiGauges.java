package io.gpuberth.device.hami;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.report.GaugeHook;
import io.gpuberth.report.Gauges;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.ShareQuota;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The gauges of HAMi 2.10's scheduler, under its names and under those that it had up to 2.8. */
public final class HamiGauges implements GaugeHook {
    /** HAMi's label names, each with its older one. */
    private enum LabelName {
        NODE("node", "nodeid"),
        ID("device_uuid", "deviceuuid"),
        INDEX("device_index", "deviceidx"),
        TYPE("device_type", "devicetype"),
        CORES("device_cores", "devicecores"),
        MEMORY("device_memory_limit", "devicememorylimit"),
        POD_NAMESPACE("namespace", "podnamespace"),
        POD_NODE("node", "nodename"),
        POD("pod", "podname"),
        CONTAINER("container_index", "containeridx"),
        QUOTA_NAMESPACE("namespace", "quotanamespace"),
        QUOTA("quota_name", "quotaName"),
        LIMIT("limit", "limit");

        final String current;
        final String older;

        LabelName(String current, String older) {
            this.current = current;
            this.older = older;
        }
    }

    /** One set of labels in both spellings. */
    private record SeriesLabels(Labels current, Labels older) {
        static final SeriesLabels ZONE = new SeriesLabels(Labels.of("zone", "vGPU"), Labels.of("zone", "vGPU"));

        SeriesLabels with(LabelName label, Object value) {
            return new SeriesLabels(
                    current.add(label.current, value.toString()), older.add(label.older, value.toString()));
        }

        void add(Gauges gauges, String name, String olderName, String help, double value) {
            gauges.add(name, help, current, value);
            gauges.add(olderName, help, older, value);
        }
    }

    private record QuotaKey(String namespace, String resource) {}

    @Override
    public void addGauges(ClusterCache cache, Gauges gauges) {
        if (cache.watches().unready().isPresent()) {
            return;
        }
        Map<QuotaKey, Long> used = new HashMap<>();
        for (NodeView node : cache.views()) {
            for (Pool pool : node.bound().pools()) {
                if (cache.vendors().of(pool.resource()) instanceof HamiVendor vendor) {
                    Map<String, RegisteredDevice> registered =
                            vendor.registered(node.facts().annotated(node.annotationsToWrite()), pool.resource());
                    for (int at = 0; at < pool.devices().size(); at++) {
                        Device device = pool.devices().get(at);
                        RegisteredDevice listed = registered.get(device.id());
                        if (listed != null) {
                            device(gauges, node, device, listed, pool.loads().get(at));
                            node.podsOn(pool, device).forEach((pod, held) -> pod(gauges, pod.facts(), device, held));
                        }
                    }
                    charge(used, node, pool, vendor.resources());
                }
            }
        }
        quotas(cache, gauges, used);
    }

    private static void device(Gauges gauges, NodeView node, Device device, RegisteredDevice listed, Load load) {
        // HAMi gives 100 to the cards of a vendor that has no resource for cores.
        int cores = device.capacity().cores() > 0 ? device.capacity().cores() : 100;
        double allocated = bytes(load.memory());
        SeriesLabels untyped = SeriesLabels.ZONE
                .with(LabelName.NODE, node.name())
                .with(LabelName.ID, device.id())
                .with(LabelName.INDEX, listed.index());
        SeriesLabels card = untyped.with(LabelName.TYPE, device.type());
        SeriesLabels withCores = card.with(LabelName.CORES, cores);
        card.add(
                gauges,
                "hami_gpu_memory_limit_bytes",
                "GPUDeviceMemoryLimit",
                "A card's memory.",
                bytes(listed.memory()));
        card.add(
                gauges,
                "hami_gpu_core_limit_ratio",
                "GPUDeviceCoreLimit",
                "The cores on offer; 100 is the whole card.",
                cores);
        card.add(gauges, "hami_gpu_shared_count", "GPUDeviceSharedNum", "Containers on the card.", load.slots());
        card.add(
                gauges,
                "hami_gpu_core_allocated_ratio",
                "GPUDeviceCoreAllocated",
                "The cores promised to pods, in percent.",
                load.cores());
        withCores.add(
                gauges,
                "hami_gpu_memory_allocated_bytes",
                "GPUDeviceMemoryAllocated",
                "The memory promised to pods.",
                allocated);
        withCores
                .with(LabelName.MEMORY, listed.memory())
                .add(
                        gauges,
                        "hami_node_gpu_overview",
                        "nodeGPUOverview",
                        "The bytes promised to pods, with the card's size in MiB as a label.",
                        allocated);
        if (listed.memory() > 0) {
            new SeriesLabels(card.current(), untyped.older())
                    .add(
                            gauges,
                            "hami_node_gpu_memory_allocated_ratio",
                            "nodeGPUMemoryPercentage",
                            "The share of the memory promised to pods, from 0 to 1.",
                            (double) load.memory() / listed.memory());
        }
    }

    /** HAMi 2.10 reports all of a pod's containers together, as container 0. */
    private static void pod(Gauges gauges, PodFacts pod, Device device, Load held) {
        SeriesLabels series = SeriesLabels.ZONE
                .with(LabelName.POD_NAMESPACE, pod.namespace())
                .with(LabelName.POD_NODE, pod.node())
                .with(LabelName.POD, pod.name())
                .with(LabelName.CONTAINER, 0)
                .with(LabelName.ID, device.id());
        series.add(
                gauges,
                "hami_vgpu_memory_allocated_bytes",
                "vGPUMemoryAllocated",
                "The memory promised to one pod on one card.",
                bytes(held.memory()));
        series.add(
                gauges,
                "hami_vgpu_core_allocated_ratio",
                "vGPUCoreAllocated",
                "The cores promised to one pod on one card, in percent.",
                held.cores());
    }

    private static void charge(Map<QuotaKey, Long> used, NodeView node, Pool pool, List<ManagedResource> resources) {
        for (BoundPod boundPod : node.boundPods()) {
            Load held = boundPod.allocation().total(pool.resource());
            for (ManagedResource resource : held.slots() == 0 ? List.<ManagedResource>of() : resources) {
                QuotaKey account = new QuotaKey(boundPod.pod().facts().namespace(), resource.name());
                if (resource.role() == ManagedResource.Role.MEMORY) {
                    used.merge(account, held.memory(), Long::sum);
                } else if (resource.role() == ManagedResource.Role.CORES) {
                    used.merge(account, (long) held.cores(), Long::sum);
                }
            }
        }
    }

    /** The labels cannot tell a namespace's quotas apart, so the tightest stands for them. */
    private static void quotas(ClusterCache cache, Gauges gauges, Map<QuotaKey, Long> used) {
        Map<QuotaKey, Long> limits = new HashMap<>();
        for (ShareQuota quota : cache.quotas().all()) {
            quota.hard()
                    .forEach((resource, limit) ->
                            limits.merge(new QuotaKey(quota.namespace(), resource), limit, Math::min));
        }
        Stream.concat(used.keySet().stream(), limits.keySet().stream())
                .distinct()
                .forEach(account -> {
                    SeriesLabels series = SeriesLabels.ZONE
                            .with(LabelName.QUOTA_NAMESPACE, account.namespace())
                            .with(LabelName.QUOTA, account.resource());
                    long limit = limits.getOrDefault(account, 0L);
                    series.with(LabelName.LIMIT, limit)
                            .add(
                                    gauges,
                                    "hami_resource_quota_used",
                                    "QuotaUsed",
                                    "What a namespace's pods hold, in MiB or percent of cores.",
                                    used.getOrDefault(account, 0L).doubleValue());
                    if (limits.containsKey(account)) {
                        gauges.add(
                                "hami_resource_quota_limit", "A namespace's quota.", series.current(), (double) limit);
                    }
                });
    }

    private static double bytes(long mebibytes) {
        return (double) mebibytes * Plugin.MIB;
    }
}
