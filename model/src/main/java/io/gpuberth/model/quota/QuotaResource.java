package io.gpuberth.model.quota;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Shortfall;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pool's memory or cores under the name that a quota limits, and what a pod is charged for it: exactly, or within
 * bounds before its devices are chosen. Each card that a container takes is charged.
 */
public record QuotaResource(String name, String pool, Shortfall.Unit unit) {
    /** No plugin can list a device with more memory. */
    private static final long LARGEST_DEVICE = Integer.MAX_VALUE;

    public long charge(Allocation allocation) {
        return charge(allocation.total(pool));
    }

    /** For a need whose devices are unknown. */
    public long worstCharge(Need need, Pool on) {
        return charge(need.worstCase(on))
                * need.asks().stream().mapToInt(Ask::count).max().orElse(0);
    }

    /** The least on this node, or with null on any. */
    public long leastCharge(Demand demand, @Nullable NodeState node) {
        List<Device> devices = devicesOn(node);
        long smallest = devices.isEmpty() ? 0 : LARGEST_DEVICE;
        for (Device device : devices) {
            smallest = Math.min(smallest, device.capacity().memory());
        }
        long steady = 0;
        long largest = 0;
        for (Ask ask : asks(demand)) {
            long charge = charge(ask, smallest);
            steady += ask.lifetime() == Lifetime.INIT ? 0 : charge;
            largest = Math.max(largest, charge);
        }
        return Math.max(steady, largest);
    }

    /** The most on this node, or with null on any. */
    public long mostCharge(Demand demand, @Nullable NodeState node) {
        List<Device> devices = devicesOn(node);
        long largest = devices.isEmpty() ? LARGEST_DEVICE : 0;
        for (Device device : devices) {
            largest = Math.max(largest, device.capacity().memory());
        }
        long sum = 0;
        for (Ask ask : asks(demand)) {
            sum += charge(ask, largest);
        }
        return sum;
    }

    public List<Device> devicesOn(@Nullable NodeState node) {
        Pool found = node == null ? null : node.pool(pool);
        return found == null ? List.of() : found.devices();
    }

    private long charge(Ask ask, long deviceMemory) {
        long memory = ask.memory() > 0 ? ask.memory() : deviceMemory * ask.memoryPercent() / 100;
        return ask.count() * charge(new Load(1, memory, ask.cores()));
    }

    private long charge(Load load) {
        return unit == Shortfall.Unit.MEMORY ? load.memory() : load.cores();
    }

    private List<Ask> asks(Demand demand) {
        for (Need need : demand.needs()) {
            if (need.resource().equals(pool)) {
                return need.asks();
            }
        }
        return List.of();
    }
}
