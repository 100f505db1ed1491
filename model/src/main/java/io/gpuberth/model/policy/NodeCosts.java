package io.gpuberth.model.policy;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Host;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.LeastWastePolicy.DeviceWaste;
import io.gpuberth.model.policy.LeastWastePolicy.PoolWaste;
import java.util.Arrays;
import java.util.List;

/**
 * What pods of any size cost on one node, as {@link Policies#cost} says. All that does not depend on the pod is worked
 * out once, so the commonest pod needs no search: one container on one device, under {@code least-waste}. Immutable.
 */
public final class NodeCosts {
    private final Policies policies;
    private final NodeState node;
    private final PoolWaste[] pools;
    private final DeviceWaste[][] devices;

    public NodeCosts(Policies policies, NodeState node) {
        this.policies = policies;
        this.node = node;
        this.pools = new PoolWaste[node.pools().size()];
        this.devices = new DeviceWaste[pools.length][];
        for (int i = 0; i < pools.length; i++) {
            Pool pool = node.pools().get(i);
            pools[i] = PoolWaste.of(policies.mix(), node, pool);
            ResourceForecast forecast = pools[i].forecast();
            devices[i] = new DeviceWaste[pool.devices().size()];
            Arrays.setAll(devices[i], at -> DeviceWaste.of(forecast, pool, at));
        }
    }

    /** Whether the pod is of the kind for which this is quicker than {@link Policies#cost}. */
    public static boolean speedsUp(Policies policies, Demand demand) {
        List<Ask> asks = demand.needs().size() == 1 ? demand.needs().get(0).asks() : List.of();
        return asks.size() == 1
                && asks.get(0).count() == 1
                && !demand.preference().numaFirst()
                && policies.amongNodesFor(demand) == Strategy.LEAST_WASTE;
    }

    public double of(Demand demand) {
        if (!speedsUp(policies, demand) || policies.amongDevicesFor(node, demand) != Strategy.LEAST_WASTE) {
            return policies.cost(node, demand);
        }
        if (Fit.check(node, demand) != null) {
            return Double.POSITIVE_INFINITY;
        }
        Need need = demand.needs().get(0);
        Host free = node.free().minus(demand.host());
        double cost = 0;
        for (int i = 0; i < pools.length; i++) {
            Pool pool = node.pools().get(i);
            SpareCapacity spare = pools[i].spare();
            if (pool.resource().equals(need.resource())) {
                int at = cheapest(pool, devices[i], need);
                Load load = need.asks().get(0).loadOn(pool.devices().get(at));
                spare = spare.minus(devices[i][at].spareWith(Load.NONE)).plus(devices[i][at].spareWith(load));
                cost += Policies.partitionCost(pool, load.memory())
                        + Policies.typeCost(need, pool.devices().get(at));
            }
            cost += pools[i].riseTo(spare, free);
        }
        return cost;
    }

    /**
     * What a pod without devices costs, under every policy: how many free devices its request leaves short of CPU or memory.
     *
     * @param onTheirWay what pods request that the node's state does not show yet
     */
    public double stranded(Host request, Host onTheirWay) {
        Host free = node.free().minus(onTheirWay);
        double stranded = 0;
        for (PoolWaste pool : pools) {
            stranded += pool.stranded(free, free.minus(request));
        }
        return stranded;
    }

    /** Among equals, the first on the lowest NUMA node, as in {@link Fit#sketch}. */
    private static int cheapest(Pool pool, DeviceWaste[] devices, Need need) {
        Ask ask = need.asks().get(0);
        int best = -1;
        double least = Double.POSITIVE_INFINITY;
        boolean bestIsLoose = false;
        for (int at = 0; at < devices.length; at++) {
            Device device = pool.devices().get(at);
            Load load = ask.loadOn(device);
            if (load.memory() <= device.capacity().memory() - devices[at].used().memory()) {
                double cost = devices[at].costOf(load);
                boolean loose = need.selector().matchesLoosely(device.type());
                boolean cheaper = best < 0
                        || cost < least
                        || (cost == least
                                && device.numa() < pool.devices().get(best).numa());
                boolean better = (best >= 0 && loose != bestIsLoose) ? bestIsLoose : cheaper;
                if (better && Fit.rejects(pool, at, ask, need.selector()) == null) {
                    best = at;
                    least = cost;
                    bestIsLoose = loose;
                }
            }
        }
        return best;
    }
}
