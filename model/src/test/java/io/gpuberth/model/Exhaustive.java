package io.gpuberth.model;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Tries every choice of devices by {@link Fit#rejects}, with no bound and no limit. It skips only exact repeats. */
final class Exhaustive {
    private final Pool pool;
    private final Need need;
    private final OrderedContainers containers;
    private final int[] sets;
    private final Set<List<Object>> tried = new HashSet<>();

    private Exhaustive(Pool pool, Need need) {
        this.pool = pool;
        this.need = need;
        containers = new OrderedContainers(need.asks());
        sets = new int[containers.size()];
    }

    static boolean fits(Pool pool, Need need) {
        return new Exhaustive(pool, need).fitsFrom(0);
    }

    /** Whether each container has the right number of distinct devices, and may have them. */
    static boolean allows(Pool pool, Need need, Allocation allocation) {
        Exhaustive rules = new Exhaustive(pool, need);
        for (int container = 0; container < rules.sets.length; container++) {
            Ask ask = rules.containers.ask(container);
            int set = allocation.grants().stream()
                    .filter(grant -> grant.container().equals(ask.container()))
                    .mapToInt(grant -> 1 << pool.indexOf(grant.device()))
                    .sum();
            if ((set & ~rules.fitting(container)) != 0 || !rules.suits(ask, set)) {
                return false;
            }
            rules.sets[container] = set;
        }
        return true;
    }

    private boolean fitsFrom(int container) {
        if (container == sets.length) {
            return true;
        }
        if (!tried.add(state(container))) {
            return false;
        }
        int fitting = fitting(container);
        for (int set = fitting; set != 0; set = (set - 1) & fitting) {
            if (suits(containers.ask(container), set)) {
                sets[container] = set;
                if (fitsFrom(container + 1)) {
                    return true;
                }
            }
        }
        sets[container] = 0;
        return false;
    }

    private List<Object> state(int container) {
        List<Object> state = new ArrayList<>(List.of(container));
        for (int device = 0; device < pool.devices().size(); device++) {
            for (int later = Math.max(container, containers.steady() - 1); later < sets.length; later++) {
                state.add(beside(later, device, container));
            }
        }
        return state;
    }

    private int fitting(int container) {
        int fitting = 0;
        for (int device = 0; device < pool.devices().size(); device++) {
            Load own = beside(container, device, container);
            if (Fit.rejects(pool, device, own, containers.ask(container), need.selector()) == null) {
                fitting |= 1 << device;
            }
        }
        return fitting;
    }

    private Load beside(int container, int device, int placed) {
        Load own = Load.NONE;
        for (int other = 0; other < Math.min(placed, containers.steady()); other++) {
            if ((sets[other] >> device & 1) == 1 && containers.runsBeside(other, container)) {
                own = own.plus(containers.ask(other).loadOn(pool.devices().get(device)));
            }
        }
        return own;
    }

    private boolean suits(Ask ask, int set) {
        if (Integer.bitCount(set) != ask.count()) {
            return false;
        }
        int numa = pool.devices().get(Integer.numberOfTrailingZeros(set)).numa();
        for (int device = 0; need.selector().oneNuma() && set >> device != 0; device++) {
            if ((set >> device & 1) == 1 && pool.devices().get(device).numa() != numa) {
                return false;
            }
        }
        return true;
    }
}
