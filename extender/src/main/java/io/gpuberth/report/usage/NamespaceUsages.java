package io.gpuberth.report.usage;

import io.gpuberth.device.Vendors;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.Pool;
import io.gpuberth.report.QuotaUse;
import io.gpuberth.report.explain.PendingPod;
import io.gpuberth.report.usage.NamespaceUsage.HeldDevices;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Sums a cache by namespace. Binds under way are left out, so that all replicas agree. */
public final class NamespaceUsages {
    private record DeviceKind(String resource, String type, String mode) {
        static final Comparator<DeviceKind> ORDER = Comparator.comparing(DeviceKind::resource)
                .thenComparing(DeviceKind::type)
                .thenComparing(DeviceKind::mode);
    }

    private record HeldSum(double devices, long memoryBytes, long cores) {
        HeldSum plus(HeldSum other) {
            return new HeldSum(devices + other.devices, memoryBytes + other.memoryBytes, cores + other.cores);
        }
    }

    private static final class NamespaceSum {
        final Map<DeviceKind, HeldSum> held = new TreeMap<>(DeviceKind.ORDER);
        final List<QuotaUse> quotas = new ArrayList<>();
        int pods;
        int pending;

        void add(BoundPod pod, NodeView node) {
            pods++;
            for (Pool pool : node.idle().pools()) {
                pod.allocation().footprint(pool.resource()).forEach((id, load) -> {
                    int at = pool.indexOf(id);
                    // A pod still holds a card that has left the list.
                    (at >= 0 ? Optional.of(pool.devices().get(at)) : largest(pool))
                            .ifPresent(device -> add(pool, device, load, 1));
                });
                pod.unlocated().stream()
                        .filter(need -> need.resource().equals(pool.resource()))
                        .forEach(need -> addUnlocated(pool, need));
            }
        }

        /** As a quota charges it: what it would hold of the largest device. */
        private void addUnlocated(Pool pool, Need need) {
            int count = need.asks().stream().mapToInt(Ask::count).max().orElse(0);
            largest(pool).ifPresent(largest -> add(pool, largest, need.worstCase(pool), count));
        }

        private static Optional<Device> largest(Pool pool) {
            return pool.devices().stream()
                    .max(Comparator.comparingLong(device -> device.capacity().memory()));
        }

        private void add(Pool pool, Device device, Load load, long count) {
            held.merge(
                    new DeviceKind(pool.resource(), device.type(), device.mode()),
                    new HeldSum(
                            count * load.shareOf(device.capacity()),
                            count * load.memory() * pool.plugin().memoryUnitBytes(),
                            count * load.cores()),
                    HeldSum::plus);
        }

        NamespaceUsage usage(String name, Vendors vendors) {
            List<HeldDevices> kinds = new ArrayList<>();
            // Rounded, so that the order of the additions does not show.
            held.forEach((kind, sum) -> kinds.add(new HeldDevices(
                    vendors.of(kind.resource()).name(),
                    kind.resource(),
                    kind.type(),
                    kind.mode(),
                    Math.round(sum.devices() * 1e6) / 1e6,
                    sum.memoryBytes(),
                    sum.cores())));
            return new NamespaceUsage(name, pods, pending, kinds, quotas);
        }
    }

    private NamespaceUsages() {}

    /** The namespaces with device pods or a quota on devices, sorted by name; given a namespace, only that. */
    public static List<NamespaceUsage> of(ClusterCache cache, String namespace) {
        Map<String, NamespaceSum> sums = new HashMap<>();
        Function<String, NamespaceSum> sumOf = name -> sums.computeIfAbsent(name, unused -> new NamespaceSum());
        for (NodeView node : cache.views()) {
            for (BoundPod pod : node.boundPods()) {
                if (pod.pod().demand().wantsDevices()) {
                    sumOf.apply(pod.pod().facts().namespace()).add(pod, node);
                }
            }
        }
        PendingPod.pods(cache).forEach(pod -> sumOf.apply(pod.facts().namespace()).pending++);
        Stream.concat(QuotaUse.all(cache, false).stream(), QuotaUse.ofAdvertised(cache).stream())
                .forEach(quota -> sumOf.apply(quota.namespace()).quotas.add(quota));
        return sums.entrySet().stream()
                .filter(each -> namespace.isEmpty() || namespace.equals(each.getKey()))
                .sorted(Map.Entry.comparingByKey())
                .map(each -> each.getValue().usage(each.getKey(), cache.vendors()))
                .toList();
    }
}
