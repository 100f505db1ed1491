package io.gpuberth.model.policy;

import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Load;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;

/**
 * Puts a pod where it least reduces what future pods can use. A node's waste, in devices, is the sum of:
 *
 * <ul>
 *   <li>the part of each leftover that the mix cannot fill;
 *   <li>a discount on the rest while it has too few idle devices for the mix's larger pods;
 *   <li>free devices that its remaining CPU or memory cannot feed.
 * </ul>
 *
 * <p>A pod costs the rise in waste, plus a price for taking a kind of device that is in more demand than others.
 */
record LeastWastePolicy(Mix mix) implements ScoringPolicy {
    /** Among equals, the fullest wins. */
    private static final double TIE_BREAK = 1e-6;

    @Override
    public double cost(NodeState before, NodeState after, Demand demand) {
        double cost = 0;
        for (int i = 0; i < before.pools().size(); i++) {
            PoolWaste was = PoolWaste.of(mix, before, before.pools().get(i));
            cost += was.riseTo(PoolWaste.of(mix, after, after.pools().get(i)).spare(), after.free());
        }
        return cost;
    }

    @Override
    public double cost(NodeState node, Demand demand, Pool pool, int at, Load load) {
        return DeviceWaste.of(mix.forecast(pool.resource()), pool, at).costOf(load);
    }

    /**
     * One device before a pod is put on it.
     *
     * @param usable what future pods could make of it, were it left alone
     */
    record DeviceWaste(Load capacity, Load used, DeviceKindValue kindValue, double usable) {
        static DeviceWaste of(ResourceForecast forecast, Pool pool, int at) {
            Load capacity = pool.devices().get(at).capacity();
            Load used = pool.loads().get(at);
            DeviceKindValue kindValue = forecast.kindValue(pool, pool.devices().get(at));
            double usable = used.slots() == 0
                    ? 1 + breakingUp(pool, kindValue)
                    : kindValue.usable(1 - Kind.fill(used, capacity));
            return new DeviceWaste(capacity, used, kindValue, usable);
        }

        double costOf(Load load) {
            double left = 1 - Kind.fill(used.plus(load), capacity);
            double taken = load.shareOf(capacity);
            return usable - kindValue.usable(left) - taken + kindValue.price() * taken + TIE_BREAK * left;
        }

        SpareCapacity spareWith(Load load) {
            return SpareCapacity.of(capacity, used.plus(load), kindValue);
        }
    }

    /** One pool before a pod is put on its node. */
    record PoolWaste(
            ResourceForecast forecast, DeviceKindValue kindValue, Host allocatable, SpareCapacity spare, double waste) {
        static PoolWaste of(Mix mix, NodeState node, Pool pool) {
            ResourceForecast forecast = mix.forecast(pool.resource());
            SpareCapacity spare = SpareCapacity.NONE;
            DeviceKindValue kindValue = DeviceKindValue.UNKNOWN;
            Device previous = null;
            for (int i = 0; i < pool.devices().size(); i++) {
                Device device = pool.devices().get(i);
                if (device.status() == Device.Status.OPEN) {
                    kindValue =
                            previous != null && alike(previous, device) ? kindValue : forecast.kindValue(pool, device);
                    previous = device;
                    spare = spare.plus(
                            SpareCapacity.of(device.capacity(), pool.loads().get(i), kindValue));
                }
            }
            return new PoolWaste(
                    forecast,
                    kindValue,
                    node.allocatable(),
                    spare,
                    spare.waste(kindValue, fed(forecast.hostPerDevice(), node.allocatable(), node.free())));
        }

        /**
         * How many more of the pool's free devices lack CPU or memory once these fall from {@code before} to {@code after}.
         * With no pod to learn from, each device is taken to need an equal part of its node.
         */
        double stranded(Host before, Host after) {
            Host each = forecast.hostPerDevice();
            if (each.equals(Host.NONE) && spare.devices() > 0) {
                each = new Host(allocatable.milliCpu() / spare.devices(), allocatable.memoryBytes() / spare.devices());
            }
            return spare.stranded(fed(each, allocatable, after)) - spare.stranded(fed(each, allocatable, before));
        }

        /** What it costs to be left with that much of the pool, and of the node's CPU and memory. */
        double riseTo(SpareCapacity after, Host free) {
            return after.waste(kindValue, fed(forecast.hostPerDevice(), allocatable, free))
                    - waste
                    + (spare.price() - after.price() + TIE_BREAK * spare.free());
        }
    }

    /** What having one idle device fewer costs the others. */
    private static double breakingUp(Pool pool, DeviceKindValue kindValue) {
        int devices = pool.devices().size();
        int idle = 0;
        for (int i = 0; i < devices; i++) {
            idle += pool.loads().get(i).slots() == 0 ? 1 : 0;
        }
        return (idle - 1) * (kindValue.discount(idle - 1, devices) - kindValue.discount(idle, devices));
    }

    /** How many devices the node's free CPU and memory could keep busy. What it does not report sets no limit. */
    private static double fed(Host each, Host allocatable, Host free) {

        double fed = Double.POSITIVE_INFINITY;
        if (each.milliCpu() > 0 && allocatable.milliCpu() > 0) {
            fed = (double) free.milliCpu() / each.milliCpu();
        }
        if (each.memoryBytes() > 0 && allocatable.memoryBytes() > 0) {
            fed = Math.min(fed, (double) free.memoryBytes() / each.memoryBytes());
        }
        return fed;
    }

    private static boolean alike(Device one, Device other) {
        return one.capacity().equals(other.capacity())
                && one.type().equals(other.type())
                && one.mode().equals(other.mode());
    }
}
