package io.gpuberth.model.room;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Load;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A node at one step of a plan.
 *
 * @param state with every pod on it, also those without devices
 * @param pods those that hold devices
 */
public record PlannedNode(String name, NodeState state, List<DevicePod> pods) {
    public boolean isIdle() {
        return pods.isEmpty();
    }

    /** The devices that could take a pod if the node were idle. */
    public int usableDevices() {
        int usable = 0;
        for (Pool pool : state.pools()) {
            for (Device device : pool.devices()) {
                usable += pool.closed() == null && device.status() == Device.Status.OPEN ? 1 : 0;
            }
        }
        return usable;
    }

    PlannedNode with(DevicePod pod) {
        List<DevicePod> all = new ArrayList<>(pods);
        all.add(pod);
        return new PlannedNode(name, state.with(pod.allocation(), pod.demand().host()), List.copyOf(all));
    }

    PlannedNode without(List<DevicePod> leaving) {
        List<DevicePod> staying = new ArrayList<>(pods);
        List<Pool> pools = new ArrayList<>(state.pools());
        Host requested = state.requested();
        for (DevicePod pod : leaving) {
            staying.removeIf(each -> each.id().equals(pod.id()));
            pools.replaceAll(pool -> without(pool, pod.allocation()));
            requested = requested.minus(pod.demand().host());
        }
        return new PlannedNode(
                name, new NodeState(pools, state.allocatable(), requested, state.deviceStrategy()), staying);
    }

    PlannedNode closing(Set<String> devices) {
        List<Pool> pools = state.pools().stream()
                .map(pool -> pool.withDevices(
                        device -> devices.contains(device.id()) ? device.with(Device.Status.CORDONED) : device))
                .toList();
        return new PlannedNode(
                name, new NodeState(pools, state.allocatable(), state.requested(), state.deviceStrategy()), pods);
    }

    private static Pool without(Pool pool, Allocation allocation) {
        Map<String, Load> freed = new HashMap<>();
        allocation.footprint(pool.resource()).forEach((device, load) -> freed.put(device, Load.NONE.minus(load)));
        return pool.with(freed);
    }
}
