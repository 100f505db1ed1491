package io.gpuberth.scheduler.cache;

import io.gpuberth.device.HandOff;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Ask;
import io.gpuberth.model.DeviceLocator.LocatedDevices;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A live pod on a node, and what it holds.
 *
 * @param unlocated needs whose devices are unknown
 * @param fault what is wrong with its record, or empty; its devices may be known all the same
 */
public record BoundPod(PodInfo pod, Allocation allocation, List<Need> unlocated, String fault) {
    /** Finds the devices of the needs whose plugin can be steered. An init container's stay held: it can run again. */
    static BoundPod of(PodInfo pod, NodeState idle, Vendors vendors) {
        if (!pod.demand().wantsDevices()) {
            return new BoundPod(pod, Allocation.NONE, List.of(), "");
        }
        Map<Vendor, List<Need>> byVendor = new LinkedHashMap<>();
        for (Need need : pod.demand().needs()) {
            byVendor.computeIfAbsent(vendors.of(need.resource()), vendor -> new ArrayList<>())
                    .add(need);
        }
        List<Grant> grants = new ArrayList<>();
        List<Need> unlocated = new ArrayList<>();
        List<String> faults = new ArrayList<>();
        byVendor.forEach((vendor, needs) -> {
            List<Pool> steerable = idle.pools().stream()
                    .filter(pool -> pool.plugin().is(Plugin.Trait.STEERABLE)
                            && vendors.of(pool.resource()).equals(vendor))
                    .toList();
            if (!steerable.isEmpty()) {
                LocatedDevices found = HandOff.locate(pod.facts(), vendor, needs, steerable, idle);
                grants.addAll(found.grants());
                unlocated.addAll(found.unlocated());
                if (!found.fault().isEmpty()) {
                    faults.add(found.fault());
                }
            }
        });
        return new BoundPod(
                pod,
                new Allocation(List.copyOf(grants)),
                List.copyOf(unlocated),
                faults.isEmpty() ? "" : String.join("; ", faults));
    }

    /** How the pod is counted despite its fault, to follow "is". */
    public String counted() {
        return unlocated.isEmpty() ? "counted on the devices that its annotations name" : "counted on every device";
    }

    /** Adds devices for needs where the kubelet picks. Only their number matters, so any free ones will do. */
    BoundPod withAnonymousDevices(NodeState node) {
        List<Grant> grants = new ArrayList<>();
        for (Need need : pod.demand().needs()) {
            Pool pool = node.pool(need.resource());
            if (pool != null && !pool.plugin().is(Plugin.Trait.STEERABLE)) {
                // With the cores that it asked for, which a quota is charged.
                Ask first = need.asks().get(0);
                Ask whole = new Ask(
                        first.container(), Lifetime.APP, 1, 0, 100, first.hasDefaultSize() ? 100 : first.cores());
                IntStream.range(0, pool.devices().size())
                        .filter(device -> pool.loads().get(device).slots() == 0)
                        .limit(peak(need))
                        .forEach(device -> grants.add(
                                Grant.of(need.resource(), whole, pool.devices().get(device))));
            }
        }
        if (grants.isEmpty()) {
            return this;
        }
        grants.addAll(allocation.grants());
        return new BoundPod(pod, new Allocation(List.copyOf(grants)), unlocated, fault);
    }

    NodeState addTo(NodeState node) {
        NodeState state = node.with(allocation, pod.demand().host());
        for (Need need : unlocated) {
            state = state.withUnlocated(need);
        }
        return state;
    }

    /** The most devices that the limits take at once, or the request if that is more. */
    private long peak(Need need) {
        long steady = 0;
        long peak = pod.facts().spec().requests().getOrDefault(need.resource(), 0L);
        for (Ask ask : need.asks()) {
            peak = Math.max(peak, steady + ask.count());
            steady += ask.lifetime() == Lifetime.INIT ? 0 : ask.count();
        }
        return peak;
    }
}
