package io.gpuberth.model.room;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Grant;
import java.util.Comparator;
import java.util.Set;

/**
 * A pod as the planner sees it.
 *
 * @param id unique in the cluster
 * @param allocation what it holds; none while it waits
 * @param budgets the allowances of which its move uses one each, such as a disruption budget
 */
public record DevicePod(String id, Demand demand, Allocation allocation, boolean movable, Set<String> budgets) {
    /** The hardest to place come first. */
    static final Comparator<DevicePod> LARGEST_FIRST = Comparator.comparingInt(
                    (DevicePod pod) -> pod.allocation.grants().size())
            .thenComparingLong(pod ->
                    pod.allocation.grants().stream().mapToLong(Grant::memory).sum())
            .thenComparingLong(pod -> pod.demand.host().milliCpu())
            .reversed();

    public static DevicePod waiting(String id, Demand demand) {
        return new DevicePod(id, demand, Allocation.NONE, false, Set.of());
    }

    /** No pod moves twice. */
    DevicePod movedTo(Allocation devices) {
        return new DevicePod(id, demand, devices, false, budgets);
    }
}
