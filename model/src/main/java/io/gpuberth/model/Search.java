package io.gpuberth.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds devices for every container of one need. The first try is the policy's favourite; it backtracks only when
 * one container's choice leaves no room for another.
 */
final class Search {
    /** Bounds the backtracking for pods with very many containers. */
    private static final int MAX_DEAD_ENDS = 2_000;

    private final NodeState node;
    private final Demand demand;
    private final Pool pool;
    private final Need need;
    private final DevicePolicy policy;
    private final boolean byLinks;
    private final int[] order;
    /** Device positions by ask; empty until chosen. */
    private final int[][] chosen;

    private Reason nearestMiss = Reason.TOO_FEW_DEVICES;
    private int deadEnds;

    Search(NodeState node, Demand demand, Pool pool, Need need, DevicePolicy policy, boolean byLinks) {
        this.node = node;
        this.demand = demand;
        this.pool = pool;
        this.need = need;
        this.policy = policy;
        this.byLinks = byLinks && pool.links().known();
        this.order = order(need.asks());
        this.chosen = new int[order.length][0];
    }

    boolean run() {
        return assign(0);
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

    /** Large asks before small ones, and init containers last, since they can reuse what the others hold. */
    private static int[] order(List<Ask> asks) {
        if (asks.size() == 1) {
            return new int[] {0};
        }
        Comparator<Ask> first = Comparator.comparing((Ask ask) -> ask.lifetime() == Lifetime.INIT)
                .thenComparingInt(ask -> ask.memory() > 0 ? 0 : -ask.memoryPercent())
                .thenComparingLong(ask -> -ask.memory())
                .thenComparingInt(ask -> -ask.count());
        return IntStream.range(0, asks.size())
                .boxed()
                .sorted(Comparator.comparing(asks::get, first))
                .mapToInt(Integer::intValue)
                .toArray();
    }

    private boolean assign(int step) {
        if (step == order.length) {
            return true;
        }
        int ask = order[step];
        int count = need.asks().get(ask).count();
        if (count > pool.devices().size()) {
            return false;
        }
        int[] candidates = candidates(ask);
        if (candidates.length < count) {
            return false;
        }
        List<int[]> groups =
                need.selector().oneNuma() ? byNuma(ranked(ask, candidates), count) : List.of(ranked(ask, candidates));
        if (groups.isEmpty()) {
            nearestMiss = Reason.NUMA_SPLIT;
        }
        for (int[] group : groups) {
            if (trySets(step, bestLinkedFirst(ask, group), 0, new int[count], 0)) {
                return true;
            }
        }
        return false;
    }

    private boolean trySets(int step, int[] candidates, int from, int[] set, int size) {
        if (size == set.length) {
            chosen[order[step]] = set;
            if (assign(step + 1)) {
                return true;
            }
            chosen[order[step]] = new int[0];
            deadEnds++;
            return false;
        }
        for (int i = from; i <= candidates.length - (set.length - size) && deadEnds < MAX_DEAD_ENDS; i++) {
            if (i == from || !interchangeable(candidates[i - 1], candidates[i])) {
                set[size] = candidates[i];
                if (trySets(step, candidates, i + 1, set, size + 1)) {
                    return true;
                }
            }
        }
        return false;
    }

    private int[] candidates(int ask) {
        int[] fitting = new int[pool.devices().size()];
        int found = 0;
        Reason nearest = nearestMiss;
        for (int device = 0; device < fitting.length; device++) {
            Reason reason =
                    Fit.rejects(pool, device, beside(ask, device), need.asks().get(ask), need.selector());
            // Where the pod is in its own way, the node is too small for it rather than busy.
            if (reason == null) {
                fitting[found++] = device;
            } else if (reason.compareTo(nearest) > 0
                    && !(pool.loads().get(device).slots() == 0 && holds(device))) {
                nearest = reason;
            }
        }
        if (found < need.asks().get(ask).count()) {
            nearestMiss = nearest;
        }
        return Arrays.copyOf(fitting, found);
    }

    /** What the pod's other containers hold on the device while this one runs. */
    private Load beside(int ask, int device) {
        Load load = Load.NONE;
        boolean init = need.asks().get(ask).lifetime() == Lifetime.INIT;
        for (int other = 0; other < chosen.length; other++) {
            Ask theirs = need.asks().get(other);
            boolean together =
                    init ? theirs.lifetime() == Lifetime.SIDECAR && other < ask : theirs.lifetime() != Lifetime.INIT;
            if (together && contains(chosen[other], device)) {
                load = load.plus(theirs.loadOn(pool.devices().get(device)));
            }
        }
        return load;
    }

    private int[] ranked(int ask, int[] candidates) {
        Ask wanted = need.asks().get(ask);
        boolean indifferent = policy == DevicePolicy.FIRST && !byLinks && wanted.lifetime() != Lifetime.INIT;
        if (indifferent || candidates.length == wanted.count()) {
            return candidates;
        }
        Pool soFar = order.length == 1 ? pool : pool.with(new Allocation(grants()).footprint(need.resource()));
        Preference preference = demand.preference();
        Rank[] ranks = new Rank[candidates.length];
        for (int i = 0; i < ranks.length; i++) {
            int at = candidates[i];
            Device device = pool.devices().get(at);
            long ties = byLinks && wanted.count() == 1 ? pool.links().ties(at, candidates) : 0;
            ranks[i] = new Rank(
                    wanted.lifetime() == Lifetime.INIT && !holds(at),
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

    private List<int[]> byNuma(int[] ranked, int count) {
        return Arrays.stream(ranked)
                .map(device -> pool.devices().get(device).numa())
                .distinct()
                .mapToObj(numa -> Arrays.stream(ranked)
                        .filter(device -> pool.devices().get(device).numa() == numa)
                        .toArray())
                .filter(group -> group.length >= count)
                .toList();
    }

    /** Links decide for several devices, unless the pod names another policy and not this one. */
    private int[] bestLinkedFirst(int ask, int[] candidates) {
        Ask wanted = need.asks().get(ask);
        Preference preference = demand.preference();
        boolean reuses = wanted.lifetime() == Lifetime.INIT && holds(candidates[0]);
        if (!byLinks
                || wanted.count() == 1
                || reuses
                || (preference.amongDevices() != null && !preference.linksFirst())) {
            return candidates;
        }
        int[] best = pool.links().bestSet(candidates, wanted.count());
        return IntStream.concat(Arrays.stream(best), Arrays.stream(candidates))
                .distinct()
                .toArray();
    }

    private boolean interchangeable(int one, int other) {
        Device a = pool.devices().get(one);
        Device b = pool.devices().get(other);
        return !holds(one)
                && !holds(other)
                && a.numa() == b.numa()
                && a.capacity().equals(b.capacity())
                && pool.loads().get(one).equals(pool.loads().get(other));
    }

    private boolean holds(int device) {
        for (int[] set : chosen) {
            if (contains(set, device)) {
                return true;
            }
        }
        return false;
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
    private record Rank(
            boolean widensPod, long linksFirst, int numaFirst, double cost, long links, int numa, int device)
            implements Comparable<Rank> {
        @Override
        public int compareTo(Rank other) {
            int order = Boolean.compare(widensPod, other.widensPod);
            order = order != 0 ? order : Long.compare(linksFirst, other.linksFirst);
            order = order != 0 ? order : Integer.compare(numaFirst, other.numaFirst);
            order = order != 0 ? order : Double.compare(cost, other.cost);
            order = order != 0 ? order : Long.compare(links, other.links);
            order = order != 0 ? order : Integer.compare(numa, other.numa);
            return order != 0 ? order : Integer.compare(device, other.device);
        }
    }
}
