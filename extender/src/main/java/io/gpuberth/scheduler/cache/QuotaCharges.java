package io.gpuberth.scheduler.cache;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.BadInput;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a pod costs a quota on device memory or cores: exactly, or within bounds before its devices are chosen. */
final class QuotaCharges {
    /** No plugin can list a device with more memory. */
    private static final long LARGEST_DEVICE = Integer.MAX_VALUE;

    private QuotaCharges() {}

    static long of(Allocation allocation, ManagedResource resource) {
        return of(allocation.total(resource.pool()), resource);
    }

    /** The least on this node, or with none on any. */
    static long least(Demand demand, ManagedResource resource, @Nullable NodeState node) {
        List<Device> devices = devices(node, resource);
        long smallest = devices.isEmpty() ? 0 : LARGEST_DEVICE;
        for (Device device : devices) {
            smallest = Math.min(smallest, device.capacity().memory());
        }
        long steady = 0;
        long largest = 0;
        for (Ask ask : asks(demand, resource)) {
            long charge = of(ask, resource, smallest);
            steady += ask.lifetime() == Lifetime.INIT ? 0 : charge;
            largest = Math.max(largest, charge);
        }
        return Math.max(steady, largest);
    }

    /** The most on this node, or with none on any. */
    static long most(Demand demand, ManagedResource resource, @Nullable NodeState node) {
        List<Device> devices = devices(node, resource);
        long largest = devices.isEmpty() ? LARGEST_DEVICE : 0;
        for (Device device : devices) {
            largest = Math.max(largest, device.capacity().memory());
        }
        long sum = 0;
        for (Ask ask : asks(demand, resource)) {
            sum += of(ask, resource, largest);
        }
        return sum;
    }

    static long held(BoundPod boundPod, ManagedResource resource, NodeState node) {
        Pool pool = node.pool(resource.pool());
        long held = of(boundPod.allocation(), resource);
        for (Need need : boundPod.unlocated()) {
            if (pool != null && need.resource().equals(resource.pool())) {
                held += of(need.worstCase(pool), resource)
                        * need.asks().stream().mapToInt(Ask::count).max().orElse(0);
            }
        }
        boolean listed =
                pool != null && !pool.devices().isEmpty() && pool.plugin().is(Plugin.Trait.STEERABLE);
        return Math.max(
                held, listed ? least(boundPod.pod().demand(), resource, node) : recorded(boundPod.pod(), resource));
    }

    /** With no list of devices to check it against, the record is taken at its word, unless the limits say more. */
    static long recorded(PodInfo pod, ManagedResource resource) {
        String record = pod.facts().annotation(AllocationRecord.KEY);
        long least = least(pod.demand(), resource, null);
        try {
            return record.isEmpty()
                    ? least
                    : Math.max(least, of(new Allocation(AllocationRecord.read(record, pod.uid())), resource));
        } catch (BadInput reportedOnceTheDevicesAreKnown) {
            return least;
        }
    }

    private static long of(Ask ask, ManagedResource resource, long deviceMemory) {
        long memory = ask.memory() > 0 ? ask.memory() : deviceMemory * ask.memoryPercent() / 100;
        return ask.count() * of(new Load(1, memory, ask.cores()), resource);
    }

    private static long of(Load load, ManagedResource resource) {
        return resource.role() == ManagedResource.Role.MEMORY ? load.memory() : load.cores();
    }

    static List<Device> devices(@Nullable NodeState node, ManagedResource resource) {
        Pool pool = node == null ? null : node.pool(resource.pool());
        return pool == null ? List.of() : pool.devices();
    }

    private static List<Ask> asks(Demand demand, ManagedResource resource) {
        for (Need need : demand.needs()) {
            if (need.resource().equals(resource.pool())) {
                return need.asks();
            }
        }
        return List.of();
    }
}
