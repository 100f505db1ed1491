package io.gpuberth.model.replay;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.DevicePolicy;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Host;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Pool;
import io.gpuberth.model.policy.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Fragmentation gradient descent (Weng et al., "Beware of Fragmentation", USENIX ATC 2023), as its simulator scores
 * it. A node's fragmentation is the free room that a typical pod could not use there. It is told the whole list of
 * pods in advance, and ignores the node's memory. Not thread-safe.
 */
final class FragmentationGradientDescent implements ReplayPolicy, DevicePolicy {
    private static final double TYPICAL_SHARE = 0.95;
    private static final double ROUNDING = 1e-9;

    private record TypicalPod(long milliCpu, @Nullable Need need) {}

    private final TypicalPod[] typical;
    private final double[] frequency;
    /** The share of a device that each typical pod takes; infinite if it cannot go there. */
    private final Map<Kind, double[]> sizes = new HashMap<>();

    FragmentationGradientDescent(List<Demand> pods) {
        Map<TypicalPod, Integer> counts = new LinkedHashMap<>();
        for (Demand pod : pods) {
            Need need = pod.wantsDevices() ? pod.needs().get(0) : null;
            counts.merge(new TypicalPod(pod.host().milliCpu(), need), 1, Integer::sum);
        }
        List<Map.Entry<TypicalPod, Integer>> commonest = new ArrayList<>(counts.entrySet());
        commonest.sort(Map.Entry.<TypicalPod, Integer>comparingByValue().reversed());
        int kept = 0;
        int covered = 0;
        while (covered < TYPICAL_SHARE * pods.size()) {
            covered += commonest.get(kept++).getValue();
        }
        typical = new TypicalPod[kept];
        frequency = new double[kept];
        for (int i = 0; i < kept; i++) {
            typical[i] = commonest.get(i).getKey();
            frequency[i] = (double) commonest.get(i).getValue() / covered;
        }
    }

    @Override
    public double cost(NodeState node, Demand demand) {
        if (!(place(node, demand) instanceof Allocation allocation)) {
            return Double.POSITIVE_INFINITY;
        }
        NodeState after = node.with(allocation, demand.host());
        double rise = 0;
        for (int i = 0; i < node.pools().size(); i++) {
            rise += fragmentation(after.pools().get(i), after.free())
                    - fragmentation(node.pools().get(i), node.free());
        }
        return points(rise);
    }

    @Override
    public Outcome place(NodeState node, Demand demand) {
        return Fit.sketch(node, demand, this);
    }

    @Override
    public double cost(NodeState node, Demand demand, Pool pool, int at, Load load) {
        Device device = pool.devices().get(at);
        if (load.shareOf(device.capacity()) >= 1) {
            return 0;
        }
        Pool after = pool.with(Map.of(device.id(), load));
        return points(fragmentation(after, node.free().minus(demand.host())) - fragmentation(pool, node.free()));
    }

    private static double points(double rise) {
        return -Math.floor(100 / (1 + Math.exp(rise)) + ROUNDING);
    }

    private double fragmentation(Pool pool, Host host) {
        int devices = pool.devices().size();
        int[] fitting = new int[typical.length];
        double[] usable = new double[typical.length];
        double free = 0;
        for (int at = 0; at < devices; at++) {
            Device device = pool.devices().get(at);
            double left = 1 - Kind.fill(pool.loads().get(at), device.capacity());
            if (left > 0 && device.status() == Device.Status.OPEN) {
                free += left;
                double[] size = sizes.computeIfAbsent(Kind.of(pool, device), this::sizesOn);
                for (int pod = 0; pod < size.length; pod++) {
                    if (size[pod] <= left + ROUNDING) {
                        fitting[pod]++;
                        usable[pod] += left;
                    }
                }
            }
        }
        double fragmentation = free;
        for (int pod = 0; pod < typical.length; pod++) {
            Need need = typical[pod].need();
            if (need != null
                    && fitting[pod] >= need.asks().get(0).count()
                    && typical[pod].milliCpu() <= host.milliCpu()) {
                fragmentation -= frequency[pod] * usable[pod];
            }
        }
        return fragmentation;
    }

    private double[] sizesOn(Kind kind) {
        double[] size = new double[typical.length];
        for (int pod = 0; pod < size.length; pod++) {
            Need need = typical[pod].need();
            Load load = need == null || !need.resource().equals(kind.resource())
                    ? null
                    : kind.loadOf(need.asks().get(0), need.selector());
            size[pod] = load == null ? Double.POSITIVE_INFINITY : Kind.fill(load, kind.capacity());
        }
        return size;
    }
}
