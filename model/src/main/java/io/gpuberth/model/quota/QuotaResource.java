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
 *
 * @param otherPools those that hand out the same kind of card under another name, and are charged too
 */
public record QuotaResource(String name, String pool, Shortfall.Unit unit, List<String> otherPools) {
    /** No plugin can list a device with more memory. */
    private static final long LARGEST_DEVICE = Integer.MAX_VALUE;

    public QuotaResource(String name, String pool, Shortfall.Unit unit) {
        this(name, pool, unit, List.of());
    }

    public boolean limits(Need need) {
        return need.resource().equals(pool) || otherPools.contains(need.resource());
    }

    public long charge(Allocation allocation) {
        long sum = charge(allocation.total(pool));
        for (String other : otherPools) {
            sum += charge(allocation.total(other));
        }
        return sum;
    }

    /** For a need whose devices are unknown. */
    public long worstCharge(Need need, Pool on) {
        return charge(need.worstCase(on))
                * need.asks().stream().mapToInt(Ask::count).max().orElse(0);
    }

    /** The least on this node. With null, the least on any whose cards are not split into replicas. */
    public long leastCharge(Demand demand, @Nullable NodeState node) {
        long sum = 0;
        for (Need need : demand.needs()) {
            sum += limits(need) ? leastCharge(need, devicesOn(node, need.resource())) : 0;
        }
        return sum;
    }

    /** The most on this node, or with null on any. */
    public long mostCharge(Demand demand, @Nullable NodeState node) {
        long sum = 0;
        for (Need need : demand.needs()) {
            if (limits(need)) {
                for (Ask ask : need.asks()) {
                    sum += ask.count() * mostForOne(ask, devicesOn(node, need.resource()));
                }
            }
        }
        return sum;
    }

    public List<Device> devicesOn(@Nullable NodeState node) {
        return devicesOn(node, pool);
    }

    private static List<Device> devicesOn(@Nullable NodeState node, String resource) {
        Pool found = node == null ? null : node.pool(resource);
        return found == null ? List.of() : found.devices();
    }

    private long leastCharge(Need need, List<Device> devices) {
        long steady = 0;
        long largest = 0;
        for (Ask ask : need.asks()) {
            long charge = ask.count() * leastForOne(ask, devices);
            steady += ask.lifetime() == Lifetime.INIT ? 0 : charge;
            largest = Math.max(largest, charge);
        }
        return Math.max(steady, largest);
    }

    private long leastForOne(Ask ask, List<Device> devices) {
        long least = devices.isEmpty() ? charge(ask.acceptsWhole() ? 0 : ask.memory(), ask.cores()) : Long.MAX_VALUE;
        for (Device device : devices) {
            least = Math.min(least, charge(ask.memoryOn(device), ask.coresOn(device)));
        }
        return least;
    }

    private long mostForOne(Ask ask, List<Device> devices) {
        if (devices.isEmpty()) {
            long memory = Math.max(ask.memory(), LARGEST_DEVICE * ask.memoryPercent() / 100);
            return charge(memory, ask.hasDefaultSize() ? 100 : ask.cores());
        }
        long most = 0;
        for (Device device : devices) {
            most = Math.max(most, charge(ask.memoryOn(device), ask.coresOn(device)));
        }
        return most;
    }

    private long charge(Load load) {
        return charge(load.memory(), load.cores());
    }

    private long charge(long memory, int cores) {
        return unit == Shortfall.Unit.MEMORY ? memory : cores;
    }
}
