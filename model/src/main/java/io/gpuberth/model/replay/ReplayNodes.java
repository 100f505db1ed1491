package io.gpuberth.model.replay;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntPredicate;

/** The nodes of one replay as they fill. Nothing leaves, so a node that once refused some needs always will. */
final class ReplayNodes {
    /** Bounds the memory that a list of very many different pods takes. */
    private static final int MAX_REMEMBERED = 1024;

    private final NodeState[] nodes;
    private final Host[] free;
    /** Equal nodes share a number, and a node that changes gets a new one. */
    private final int[] versions;

    private final int untouchedVersions;
    private final Random random;
    private final Map<List<Need>, BitSet> refusing = new HashMap<>();
    private final Map<Demand, RememberedCosts> remembered = new HashMap<>();
    private int lastVersion;
    private double allocated;

    private static final class RememberedCosts {
        final ReplayPolicy replayPolicy;
        final double[] byNode;
        final int[] atVersion;

        RememberedCosts(ReplayPolicy replayPolicy, int nodes) {
            this.replayPolicy = replayPolicy;
            byNode = new double[nodes];
            atVersion = new int[nodes];
        }
    }

    ReplayNodes(List<NodeState> initial, Random random) {
        this.random = random;
        nodes = initial.toArray(NodeState[]::new);
        free = initial.stream().map(NodeState::free).toArray(Host[]::new);
        Map<NodeState, Integer> numbers = new HashMap<>();
        versions = initial.stream()
                .mapToInt(node -> numbers.computeIfAbsent(node, unused -> ++lastVersion))
                .toArray();
        untouchedVersions = lastVersion;
    }

    /** How many of the node's devices take pods. */
    static int devices(NodeState node) {
        int open = 0;
        for (Pool pool : node.pools()) {
            for (Device device : pool.devices()) {
                open += device.status() == Device.Status.OPEN ? 1 : 0;
            }
        }
        return open;
    }

    /** In devices. */
    static double allocated(NodeState node) {
        double sum = 0;
        for (Pool pool : node.pools()) {
            sum += pool.fill() * pool.devices().size();
        }
        return sum;
    }

    /** What the pods placed so far hold, in devices. */
    double allocated() {
        return allocated;
    }

    /** Places the pod on the cheapest eligible node, if any has room. */
    boolean offer(Demand demand, ReplayPolicy replayPolicy, IntPredicate eligible) {
        int node = cheapest(demand, replayPolicy, eligible);
        if (node < 0 || !(replayPolicy.place(nodes[node], demand) instanceof Allocation allocation)) {
            return false;
        }
        NodeState after = nodes[node].with(allocation, demand.host());
        allocated += allocated(after) - allocated(nodes[node]);
        nodes[node] = after;
        free[node] = after.free();
        versions[node] = ++lastVersion;
        return true;
    }

    private int cheapest(Demand demand, ReplayPolicy replayPolicy, IntPredicate eligible) {
        BitSet refused = refusing.computeIfAbsent(demand.needs(), unused -> new BitSet());
        RememberedCosts costs = costs(demand, replayPolicy);
        double[] ofUntouched = new double[untouchedVersions + 1];
        Arrays.fill(ofUntouched, Double.NaN);
        double least = Double.POSITIVE_INFINITY;
        int best = -1;
        int ties = 0;
        for (int node = refused.nextClearBit(0); node < nodes.length; node = refused.nextClearBit(node + 1)) {
            if (!free[node].holds(demand.host()) || !eligible.test(node)) {
                continue;
            }
            int version = versions[node];
            if (costs.atVersion[node] != version) {
                boolean untouched = version <= untouchedVersions;
                if (untouched && Double.isNaN(ofUntouched[version])) {
                    ofUntouched[version] = replayPolicy.cost(nodes[node], demand);
                }
                costs.byNode[node] = untouched ? ofUntouched[version] : replayPolicy.cost(nodes[node], demand);
                costs.atVersion[node] = version;
            }
            double cost = costs.byNode[node];
            if (cost == Double.POSITIVE_INFINITY) {
                refused.set(node);
            } else if (cost < least) {
                least = cost;
                best = node;
                ties = 1;
            } else if (cost == least && replayPolicy.drawsLots() && random.nextInt(++ties) == 0) {
                best = node;
            }
        }
        return best;
    }

    private RememberedCosts costs(Demand demand, ReplayPolicy replayPolicy) {
        RememberedCosts costs = remembered.get(demand);
        if (costs == null || !costs.replayPolicy.equals(replayPolicy)) {
            if (remembered.size() >= MAX_REMEMBERED) {
                remembered.clear();
            }
            costs = new RememberedCosts(replayPolicy, nodes.length);
            remembered.put(demand, costs);
        }
        return costs;
    }
}
