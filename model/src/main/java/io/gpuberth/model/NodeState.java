package io.gpuberth.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A node as placement sees it: a {@link Pool} for each device resource, and its CPU and memory. It leaves out the
 * node's name, so nodes with the same devices and loads are equal.
 *
 * @param deviceStrategy the node's own choice of policy among its devices
 */
public record NodeState(
        List<Pool> pools,
        Host allocatable,
        Host requested,
        @Nullable Strategy deviceStrategy) {
    public @Nullable Pool pool(String resource) {
        for (int i = 0; i < pools.size(); i++) {
            if (pools.get(i).resource().equals(resource)) {
                return pools.get(i);
            }
        }
        return null;
    }

    public Host free() {
        return allocatable.minus(requested);
    }

    /** The node with one more pod on it, whether or not that fits. */
    public NodeState with(Allocation allocation, Host request) {
        Pool[] loaded = new Pool[pools.size()];
        for (int i = 0; i < loaded.length; i++) {
            loaded[i] = pools.get(i).with(allocation.footprint(pools.get(i).resource()));
        }
        return new NodeState(List.of(loaded), allocatable, requested.plus(request), deviceStrategy);
    }

    /** The node with a pod whose devices are unknown. */
    public NodeState withUnlocated(Need need) {
        List<Pool> loaded = pools.stream()
                .map(pool -> pool.resource().equals(need.resource()) ? pool.withUnlocated(need.worstCase(pool)) : pool)
                .toList();
        return new NodeState(loaded, allocatable, requested, deviceStrategy);
    }

    /** Whether every device of the allocation is open and has room for it. */
    public boolean holds(Allocation allocation) {
        for (Grant grant : allocation.grants()) {
            Pool pool = pool(grant.resource());
            int at = pool == null ? -1 : pool.indexOf(grant.device());
            if (pool == null || at < 0) {
                return false;
            }
            Device device = pool.devices().get(at);
            Load added = allocation.footprint(grant.resource()).getOrDefault(grant.device(), Load.NONE);
            if (device.status() != Device.Status.OPEN
                    || pool.loads().get(at).plus(pool.unlocated()).plus(added).exceeds(device.capacity())) {
                return false;
            }
        }
        return true;
    }

    /** Whether some of its devices are replicas of shared cards. */
    public boolean hasReplicas() {
        return pools.stream()
                .anyMatch(pool -> pool.plugin().is(Plugin.Trait.REPLICAS)
                        && !pool.devices().isEmpty());
    }
}
