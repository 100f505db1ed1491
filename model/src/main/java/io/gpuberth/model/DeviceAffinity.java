package io.gpuberth.model;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which of one node's devices a pod may take, given the pods that it must and must not share a device with. It narrows
 * the pod's {@link Demand}, and leaves the rest to {@link Fit}.
 *
 * @param partners each of the pod's devices must hold one of them; null if the pod needs none
 * @param avoided none of the pod's devices may hold one of them
 */
public record DeviceAffinity(@Nullable List<DeviceUse> partners, List<DeviceUse> avoided) {
    public static final DeviceAffinity NONE = new DeviceAffinity(null, List.of());

    /** What another pod holds. An unlocated need may be on any device: it repels from all, and attracts to none. */
    public record DeviceUse(Allocation allocation, List<Need> unlocated) {
        boolean isOn(Pool pool, Device device) {
            return pool.plugin().is(Plugin.Trait.STEERABLE)
                    && allocation.footprint(pool.resource()).containsKey(device.id());
        }

        /** Where the kubelet picks whole devices, it never gives one to two pods. */
        boolean mayBeOn(Pool pool, Device device) {
            return isOn(pool, device)
                    || (pool.plugin().is(Plugin.Trait.REPLICAS)
                            && !allocation.of(pool.resource()).isEmpty())
                    || unlocated.stream().anyMatch(need -> need.resource().equals(pool.resource()));
        }
    }

    /** The demand with every device ruled out that the pod may not take. */
    public Demand narrow(NodeState node, Demand demand) {
        if (partners == null && avoided.isEmpty()) {
            return demand;
        }
        return new Demand(
                demand.needs().stream()
                        .map(need -> need.with(need.selector().withIds(Set.of(), barred(node.pool(need.resource())))))
                        .toList(),
                demand.host(),
                demand.preference());
    }

    /** Why a pod that would otherwise fit does not, or null. */
    public @Nullable Refusal check(NodeState node, Demand demand) {
        Refusal refusal = equals(NONE) ? null : Fit.check(node, narrow(node, demand));
        if (refusal == null || refusal.reason() == Reason.SEARCH_LIMIT) {
            return refusal;
        }
        Demand besidePartners = new DeviceAffinity(partners, List.of()).narrow(node, demand);
        Refusal byPartners = partners == null ? null : Fit.check(node, besidePartners);
        return byPartners == null
                ? Refusal.busy(Reason.DEVICE_ANTI_AFFINITY, refusal.resource())
                : new Refusal(Reason.DEVICE_AFFINITY, byPartners.resource(), byPartners.resolvable(), "");
    }

    /** Whether the pod may take every device of the allocation. */
    public boolean allows(NodeState node, Allocation allocation) {
        return allocation.grants().stream()
                .noneMatch(grant -> barred(node.pool(grant.resource())).contains(grant.device()));
    }

    /** The reason why the pod may not take the device, or null. */
    public @Nullable Reason rejects(Pool pool, Device device) {
        if (avoided.stream().anyMatch(other -> other.mayBeOn(pool, device))) {
            return Reason.DEVICE_ANTI_AFFINITY;
        }
        return partners == null || partners.stream().anyMatch(other -> other.isOn(pool, device))
                ? null
                : Reason.DEVICE_AFFINITY;
    }

    private Set<String> barred(@Nullable Pool pool) {
        return pool == null || equals(NONE)
                ? Set.of()
                : pool.devices().stream()
                        .filter(device -> rejects(pool, device) != null)
                        .map(Device::id)
                        .collect(Collectors.toSet());
    }
}
