package io.gpuberth.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Gives each container of one need in turn the devices that the policy likes best. It never goes back on a choice. */
final class DeviceSearch {
    private static final int[] NONE = {};

    private final NodeState node;
    private final Demand demand;
    private final Pool pool;
    private final Need need;
    private final DevicePolicy policy;
    private final boolean byLinks;
    private final OrderedContainers containers;
    /** Device positions by ask; empty until chosen. */
    private final int[][] chosen;
    /** By device, what the steady containers so far hold. Empty for a single container, as is the next. */
    private final Load[] steady;
    /** By device, the most that the containers so far hold at any moment. */
    private final Load[] peak;

    private Reason nearestMiss = Reason.TOO_FEW_DEVICES;

    DeviceSearch(NodeState node, Demand demand, Pool pool, Need need, DevicePolicy policy, boolean byLinks) {
        this.node = node;
        this.demand = demand;
        this.pool = pool;
        this.need = need;
        this.policy = policy;
        this.byLinks = byLinks && pool.links().known();
        this.containers = new OrderedContainers(need.asks());
        this.chosen = new int[containers.size()][];
        this.steady = new Load[chosen.length == 1 ? 0 : pool.devices().size()];
        this.peak = new Load[steady.length];
    }

    /** A single container that fails here fits in no way. Several may still fit in another. */
    boolean run() {
        clear();
        return chooseFrom(0);
    }

    /** Takes the steady containers' devices from a packing of the whole pod, which leaves room for the others. */
    void follow(RemainingCapacity packed) {
        clear();
        for (int container = 0; container < containers.steady(); container++) {
            give(container, packed.devicesOf(container));
        }
        if (!chooseFrom(containers.steady())) {
            throw new IllegalStateException("the packing left no room for an init container of " + need);
        }
    }

    Reason nearestMiss() {
        return nearestMiss;
    }

    List<Grant> grants() {
        List<Grant> grants = new ArrayList<>();
        for (int ask = 0; ask < chosen.length; ask++) {
            for (int device : chosen[ask]) {
                grants.add(Grant.of(
                        need.resource(), need.asks().get(ask), pool.devices().get(device)));
            }
        }
        return grants;
    }

    private void clear() {
        Arrays.fill(chosen, NONE);
        Arrays.fill(steady, Load.NONE);
        Arrays.fill(peak, Load.NONE);
    }

    private boolean chooseFrom(int first) {
        for (int container = first; container < chosen.length; container++) {
            Ask ask = containers.ask(container);
            int[] candidates = ask.count() > pool.devices().size() ? NONE : candidates(container);
            if (candidates.length < ask.count()) {
                return false;
            }
            int[] ranked = ranked(ask, candidates);
            int[] group = need.selector().oneNuma() ? firstNuma(ranked, ask.count()) : ranked;
            if (group.length < ask.count()) {
                nearestMiss = Reason.NUMA_SPLIT;
                return false;
            }
            give(container, best(ask, group));
        }
        return true;
    }

    private void give(int container, int[] devices) {
        chosen[containers.position(container)] = devices;
        if (chosen.length > 1) {
            for (int device : devices) {
                Load now = beside(container, device)
                        .plus(containers.ask(container).loadOn(pool.devices().get(device)));
                peak[device] = peak[device].max(now);
                steady[device] = containers.isInit(container) ? steady[device] : now;
            }
        }
    }

    private int[] candidates(int container) {
        Ask ask = containers.ask(container);
        int[] fitting = new int[pool.devices().size()];
        int found = 0;
        for (int device = 0; device < fitting.length; device++) {
            Reason reason = Fit.rejects(pool, device, beside(container, device), ask, need.selector());
            if (reason == null) {
                fitting[found++] = device;
            } else if (reason.compareTo(nearestMiss) > 0) {
                nearestMiss = reason;
            }
        }
        return Arrays.copyOf(fitting, found);
    }

    /** What the pod's other containers hold on the device while this one runs. */
    private Load beside(int container, int device) {
        if (!holds(device)) {
            return Load.NONE;
        }
        if (!containers.isInit(container)) {
            return steady[device];
        }
        Load load = Load.NONE;
        for (int other = 0; other < containers.steady(); other++) {
            if (containers.runsBeside(other, container) && contains(chosen[containers.position(other)], device)) {
                load = load.plus(containers.ask(other).loadOn(pool.devices().get(device)));
            }
        }
        return load;
    }

    private int[] ranked(Ask wanted, int[] candidates) {
        boolean indifferent = policy == DevicePolicy.FIRST && !byLinks && wanted.lifetime() != Lifetime.INIT;
        if (indifferent || candidates.length == wanted.count()) {
            return candidates;
        }
        Pool soFar = chosen.length == 1 ? pool : poolSoFar();
        Preference preference = demand.preference();
        DeviceRank[] ranks = new DeviceRank[candidates.length];
        for (int i = 0; i < ranks.length; i++) {
            int at = candidates[i];
            Device device = pool.devices().get(at);
            long ties = byLinks && wanted.count() == 1 ? pool.links().ties(at, candidates) : 0;
            ranks[i] = new DeviceRank(
                    wanted.lifetime() == Lifetime.INIT && !holds(at),
                    matchesLoosely(at),
                    preference.linksFirst() ? ties : 0,
                    preference.numaFirst() ? device.numa() : 0,
                    policy.cost(node, demand, soFar, at, wanted.loadOn(device)),
                    ties,
                    device.numa(),
                    at);
        }
        Arrays.sort(ranks);
        int[] sorted = new int[ranks.length];
        Arrays.setAll(sorted, i -> ranks[i].device());
        return sorted;
    }

    private Pool poolSoFar() {
        Load[] loads = new Load[peak.length];
        for (int device = 0; device < loads.length; device++) {
            Load others = pool.loads().get(device);
            loads[device] = holds(device) ? others.plus(peak[device]) : others;
        }
        return pool.withLoads(List.of(loads));
    }

    /** The devices of the best-ranked NUMA node that has enough. */
    private int[] firstNuma(int[] ranked, int count) {
        return Arrays.stream(ranked)
                .map(device -> pool.devices().get(device).numa())
                .distinct()
                .mapToObj(numa -> Arrays.stream(ranked)
                        .filter(device -> pool.devices().get(device).numa() == numa)
                        .toArray())
                .filter(group -> group.length >= count)
                .findFirst()
                .orElse(NONE);
    }

    /** Links decide for several devices, unless the pod names another policy and not this one. */
    private int[] best(Ask wanted, int[] ranked) {
        Preference preference = demand.preference();
        boolean reuses = wanted.lifetime() == Lifetime.INIT && holds(ranked[0]);
        if (!byLinks
                || wanted.count() == 1
                || reuses
                || (preference.amongDevices() != null && !preference.linksFirst())) {
            return Arrays.copyOf(ranked, wanted.count());
        }
        int[] named =
                Arrays.stream(ranked).filter(device -> !matchesLoosely(device)).toArray();
        return pool.links().bestSet(named.length >= wanted.count() ? named : ranked, wanted.count());
    }

    private boolean matchesLoosely(int device) {
        return need.selector().matchesLoosely(pool.devices().get(device).type());
    }

    private boolean holds(int device) {
        return peak.length > 0 && peak[device].slots() > 0;
    }

    private static boolean contains(int[] set, int device) {
        for (int each : set) {
            if (each == device) {
                return true;
            }
        }
        return false;
    }

    /** The best comes first. Compared by hand, since this runs for every device of every node. */
    private record DeviceRank(
            boolean widensPod,
            boolean looseType,
            long linksFirst,
            int numaFirst,
            double cost,
            long links,
            int numa,
            int device)
            implements Comparable<DeviceRank> {
        @Override
        public int compareTo(DeviceRank other) {
            int order = Boolean.compare(widensPod, other.widensPod);
            order = order != 0 ? order : Boolean.compare(looseType, other.looseType);
            order = order != 0 ? order : Long.compare(linksFirst, other.linksFirst);
            order = order != 0 ? order : Integer.compare(numaFirst, other.numaFirst);
            order = order != 0 ? order : Double.compare(cost, other.cost);
            order = order != 0 ? order : Long.compare(links, other.links);
            order = order != 0 ? order : Integer.compare(numa, other.numa);
            return order != 0 ? order : Integer.compare(device, other.device);
        }
    }
}
