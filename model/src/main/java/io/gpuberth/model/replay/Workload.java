package io.gpuberth.model.replay;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Selector;
import io.gpuberth.model.policy.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The list of pods that a {@link Replay} draws from, with each pod's size on the given nodes. Sizes are in devices, so
 * half a card is 0.5. It is not a workload in Kubernetes' sense.
 */
public final class Workload {
    /** Keeps a mistaken load, or a list of tiny pods, from filling the heap. */
    public static final int MAX_ARRIVALS = 5_000_000;

    private final List<Demand> pods;
    private final Map<List<Need>, Double> sizes = new HashMap<>();
    private final Set<List<Need>> unplaceable = new HashSet<>();
    private final int capacity;

    public Workload(List<NodeState> nodes, List<Demand> pods) {
        this.pods = List.copyOf(pods);
        Map<Kind, Integer> supply = new LinkedHashMap<>();
        for (NodeState node : nodes) {
            for (Pool pool : node.pools()) {
                pool.devices().stream()
                        .filter(device -> device.status() == Device.Status.OPEN)
                        .forEach(device -> supply.merge(Kind.of(pool, device), 1, Integer::sum));
            }
        }
        capacity = nodes.stream().mapToInt(ReplayNodes::devices).sum();
        for (Demand pod : pods) {
            sizes.computeIfAbsent(pod.needs(), needs -> measure(needs, supply));
        }
    }

    public List<Demand> pods() {
        return pods;
    }

    public int capacity() {
        return capacity;
    }

    /** What all pods of the list ask for. */
    public double demand() {
        return pods.stream().mapToDouble(this::size).sum();
    }

    /** How many pods ask for a model or size of device that the cluster lacks. */
    public long misfits() {
        return pods.stream().filter(pod -> unplaceable.contains(pod.needs())).count();
    }

    /** About how many pods it takes to ask for {@code load} times the capacity. */
    public double arrivalsAt(double load) {
        return load * capacity / demand() * pods.size();
    }

    List<Integer> inOrder() {
        return IntStream.range(0, pods.size()).boxed().toList();
    }

    double size(Demand pod) {
        return sizes.getOrDefault(pod.needs(), 0.0);
    }

    /** Positions in the list: shuffled, then cut short or drawn from again until they ask for {@code load} times the capacity. */
    List<Integer> arrivals(double load, Random random) {
        if (!(arrivalsAt(load) <= MAX_ARRIVALS)) {
            throw new IllegalArgumentException("the pods ask for too little to reach a load of " + load);
        }
        List<Integer> shuffled = new ArrayList<>(inOrder());
        Collections.shuffle(shuffled, random);
        List<Integer> arrivals = new ArrayList<>();
        double room = load * capacity * (1 + 1e-9);
        while (true) {
            int next = arrivals.size();
            int pod = shuffled.get(next < shuffled.size() ? next : random.nextInt(shuffled.size()));
            room -= size(pods.get(pod));
            if (room < 0) {
                return arrivals;
            }
            arrivals.add(pod);
        }
    }

    /** A pod that asks for a missing model is demand all the same. One larger than any device has no measure. */
    private double measure(List<Need> needs, Map<Kind, Integer> supply) {
        double sum = 0;
        for (Need need : needs) {
            double size = size(need, supply);
            if (size == 0) {
                unplaceable.add(needs);
                size = size(need.with(Selector.ANY), supply);
            }
            sum += size;
        }
        return sum;
    }

    private static double size(Need need, Map<Kind, Integer> supply) {
        double steady = 0;
        double init = 0;
        for (Ask ask : need.asks()) {
            double size = ask.count() * share(need, ask, supply);
            if (ask.lifetime() == Lifetime.INIT) {
                init = Math.max(init, size);
            } else {
                steady += size;
            }
        }
        return Math.max(steady, init);
    }

    /** Where devices differ in size, an amount of memory is a share of the mean device that could hold it. */
    private static double share(Need need, Ask ask, Map<Kind, Integer> supply) {
        double devices = 0;
        double room = 0;
        for (Map.Entry<Kind, Integer> each : supply.entrySet()) {
            Kind kind = each.getKey();
            Load load = kind.resource().equals(need.resource()) ? kind.loadOf(ask, need.selector()) : null;
            if (load != null) {
                devices += each.getValue();
                room += each.getValue() / load.shareOf(kind.capacity());
            }
        }
        return devices == 0 ? 0 : devices / room;
    }
}
