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
record LeastWaste(Mix mix) implements Policy {
    /** Among equals, the fullest wins. */
    private static final double TIE_BREAK = 1e-6;

    @Override
    public double cost(NodeState before, NodeState after, Demand demand) {
        double cost = 0;
        for (int i = 0; i < before.pools().size(); i++) {
            Pool pool = before.pools().get(i);
            Market market = mix.market(pool.resource());
            Room was = Room.of(market, pool);
            Pool loaded = after.pools().get(i);
            Room is = Room.of(market, loaded);
            cost += is.waste(fed(after, market)) - was.waste(fed(before, market));
            cost += was.price - is.price + TIE_BREAK * was.free;
        }
        return cost;
    }

    @Override
    public double cost(NodeState node, Demand demand, Pool pool, int at, Load load) {
        Device device = pool.devices().get(at);
        Outlook outlook = mix.market(pool.resource()).outlook(pool, device);
        Load used = pool.loads().get(at);
        double left = 1 - Kind.fill(used.plus(load), device.capacity());
        double lost = used.slots() == 0
                ? 1 + breakingUp(pool, outlook)
                : outlook.usable(1 - Kind.fill(used, device.capacity()));
        double taken = load.shareOf(device.capacity());
        return lost - outlook.usable(left) - taken + outlook.price() * taken + TIE_BREAK * left;
    }

    /** What having one idle device fewer costs the others. */
    private static double breakingUp(Pool pool, Outlook outlook) {
        int devices = pool.devices().size();
        int idle = 0;
        for (int i = 0; i < devices; i++) {
            idle += pool.loads().get(i).slots() == 0 ? 1 : 0;
        }
        return (idle - 1) * (outlook.discount(idle - 1, devices) - outlook.discount(idle, devices));
    }

    /** How many devices the node's free CPU and memory could keep busy. What it does not report sets no limit. */
    private static double fed(NodeState node, Market market) {
        Host each = market.hostPerDevice();
        Host free = node.free();
        double fed = Double.POSITIVE_INFINITY;
        if (each.milliCpu() > 0 && node.allocatable().milliCpu() > 0) {
            fed = (double) free.milliCpu() / each.milliCpu();
        }
        if (each.memoryBytes() > 0 && node.allocatable().memoryBytes() > 0) {
            fed = Math.min(fed, (double) free.memoryBytes() / each.memoryBytes());
        }
        return fed;
    }

    /**
     * Sums over a pool's open devices.
     *
     * @param free what is not allocated
     * @param reachable the part of that which cores and slots leave within reach
     * @param usable what future pods can make of it
     * @param price of all that is free
     */
    private record Room(double free, double reachable, double usable, double price) {
        static Room of(Market market, Pool pool) {
            double free = 0;
            double reachable = 0;
            double usable = 0;
            double price = 0;
            int open = 0;
            int idle = 0;
            Outlook outlook = Outlook.UNKNOWN;
            Device previous = null;
            for (int i = 0; i < pool.devices().size(); i++) {
                Device device = pool.devices().get(i);
                if (device.status() != Device.Status.OPEN) {
                    continue;
                }
                if (previous == null || !alike(previous, device)) {
                    outlook = market.outlook(pool, device);
                    previous = device;
                }
                Load used = pool.loads().get(i);
                boolean isIdle = used.slots() == 0;
                double unallocated = isIdle ? 1 : Math.max(0, 1 - used.shareOf(device.capacity()));
                double left = isIdle ? 1 : Math.max(0, 1 - Kind.fill(used, device.capacity()));
                open++;
                idle += isIdle ? 1 : 0;
                free += unallocated;
                reachable += left;
                usable += isIdle ? 1 : outlook.usable(left);
                price += outlook.price() * unallocated;
            }
            return new Room(free, reachable, usable * (1 - outlook.discount(idle, open)), price);
        }

        double waste(double fed) {
            return free - usable + stranded(fed);
        }

        /** The excess over what is fed, with its corner rounded, because pods differ from the mean. */
        private double stranded(double fed) {
            if (fed <= 0) {
                return reachable;
            }
            double hunger = (reachable / fed) * (reachable / fed);
            return reachable - reachable / Math.sqrt(Math.sqrt(1 + hunger * hunger));
        }

        private static boolean alike(Device one, Device other) {
            return one.capacity().equals(other.capacity())
                    && one.type().equals(other.type())
                    && one.mode().equals(other.mode());
        }
    }
}
