package io.gpuberth.model;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The one fit algorithm, for every vendor. It leaves the node's CPU and memory to the scheduler. */
public final class Fit {
    private Fit() {}

    /** Why the pod does not fit, or null when it does. */
    public static @Nullable Refusal check(NodeState node, Demand demand) {
        for (Need need : demand.needs()) {
            Pool pool = node.pool(need.resource());
            if (pool == null) {
                return Refusal.never(Reason.NO_DEVICES, need.resource());
            }
            Refusal refusal = check(node, demand, pool, need);
            if (refusal != null) {
                return refusal;
            }
        }
        return null;
    }

    /** Chooses devices. It succeeds exactly when {@link #check} does. */
    public static Outcome place(NodeState node, Demand demand, DevicePolicy policy) {
        return place(node, demand, policy, true);
    }

    /** As {@link #place}, without the search for well-linked devices, which ranking many nodes cannot afford. */
    public static Outcome sketch(NodeState node, Demand demand, DevicePolicy policy) {
        return place(node, demand, policy, false);
    }

    /** Why one device cannot take one ask as the pool stands, or null when it can. */
    public static @Nullable Reason rejects(Pool pool, int device, Ask ask, Selector selector) {
        return rejects(pool, device, Load.NONE, ask, selector);
    }

    static @Nullable Reason rejects(Pool pool, int at, Load own, Ask ask, Selector selector) {
        Device device = pool.devices().get(at);
        Reason unwanted = selector.rejects(device, pool.plugin());
        if (unwanted != null) {
            return unwanted;
        }
        Load wanted = ask.loadOn(device);
        if (wanted.exceeds(device.capacity())) {
            return Reason.LARGER_THAN_DEVICE;
        }
        return switch (device.status()) {
            case UNSUPPORTED -> Reason.UNSUPPORTED_MODE;
            case UNHEALTHY -> Reason.UNHEALTHY;
            case CORDONED -> Reason.CORDONED;
            case OPEN -> {
                Load used = pool.loads().get(at).plus(own);
                Reason full = lacks(device.capacity(), used, wanted, selector);
                boolean unsafe = full == null
                        && pool.unlocated().slots() > 0
                        && lacks(device.capacity(), used.plus(pool.unlocated()), wanted, selector) != null;
                yield unsafe ? Reason.UNLOCATED_POD : full;
            }
        };
    }

    private static @Nullable Reason lacks(Load capacity, Load used, Load wanted, Selector selector) {
        if (used.slots() >= capacity.slots()) {
            return Reason.DEVICES_TAKEN;
        }
        if (used.slots() > 0 && (selector.unusedOnly() || (wanted.cores() == 100 && capacity.cores() == 100))) {
            return Reason.NEEDS_UNUSED_DEVICE;
        }
        if (wanted.memory() > capacity.memory() - used.memory()) {
            return Reason.NOT_ENOUGH_MEMORY;
        }
        // A pod that sets no limit on cores still needs some to be left.
        boolean starved = capacity.cores() > 0 && Math.max(1, wanted.cores()) > capacity.cores() - used.cores();
        return starved ? Reason.NOT_ENOUGH_CORES : null;
    }

    private static @Nullable Refusal check(NodeState node, Demand demand, Pool pool, Need need) {
        Refusal barred = barred(pool, need);
        if (barred != null) {
            return barred;
        }
        if (need.asks().size() > 1) {
            return pack(pool, need, new RemainingCapacity(pool, need.selector(), new OrderedContainers(need.asks())));
        }
        if (hasRoom(pool, need.asks().get(0), need.selector())) {
            return null;
        }
        Reason now = miss(node, demand, pool, need);
        return now == null ? null : refusal(pool, need, now, miss(node, demand, pool.emptied(), need));
    }

    /** Settles most nodes at their first device, with no search. */
    private static boolean hasRoom(Pool pool, Ask ask, Selector selector) {
        int missing = ask.count();
        for (int device = 0; missing > 0 && device < pool.devices().size(); device++) {
            missing -= rejects(pool, device, ask, selector) == null ? 1 : 0;
        }
        return missing == 0 && (ask.count() == 1 || !selector.oneNuma());
    }

    /** Puts several containers into the room, or says why not. */
    private static @Nullable Refusal pack(Pool pool, Need need, RemainingCapacity room) {
        Reason now = miss(room);
        if (now == null) {
            return null;
        }
        room.empty();
        return refusal(pool, need, now, FirstFit.fitsInTurns(room) ? null : miss(room));
    }

    /** A search that gave up has proved nothing, so evicting pods may still help. */
    private static Refusal refusal(Pool pool, Need need, Reason now, @Nullable Reason whenEmpty) {
        Refusal refusal = whenEmpty == null || whenEmpty == Reason.SEARCH_LIMIT
                ? Refusal.busy(now, need.resource())
                : Refusal.never(whenEmpty, need.resource());
        if (refusal.reason() == Reason.UNSUPPORTED_MODE) {
            return refusal.withEvidence(unsupportedModes(pool));
        }
        Refusal measured = refusal.shortOf(Shortfall.of(pool, need, refusal.reason()));
        return refusal.resolvable() && takesAnyWholeCard(pool, need)
                ? measured.withEvidence(Refusal.ONE_WHOLE_CARD)
                : measured;
    }

    /** Only a whole card has all of a card's cores; partitions and replicas have fewer, or none that are counted. */
    private static boolean takesAnyWholeCard(Pool pool, Need need) {
        Ask ask = need.asks().get(0);
        return need.asks().size() == 1
                && ask.count() == 1
                && ask.isWhole()
                && need.selector().equals(Selector.ANY)
                && pool.devices().stream().allMatch(device -> device.capacity().cores() >= 100);
    }

    private static String unsupportedModes(Pool pool) {
        return pool.devices().stream()
                .filter(device -> device.status() == Device.Status.UNSUPPORTED)
                .map(Device::mode)
                .distinct()
                .collect(Collectors.joining(" or "));
    }

    private static @Nullable Refusal barred(Pool pool, Need need) {
        if (pool.closed() != null) {
            return pool.closed();
        }
        if (pool.plugin().is(Plugin.Trait.ONE_REPLICA) && need.asks().stream().anyMatch(ask -> ask.count() > 1)) {
            return Refusal.never(
                    Reason.CANNOT_SHARE,
                    need.resource(),
                    "the node shares its cards by MPS, where the plugin gives a container one replica; ask for "
                            + need.resource() + ": 1");
        }
        if (pool.plugin().is(Plugin.Trait.REPLICAS)
                && (need.selector().unusedOnly() || !need.asks().stream().allMatch(Ask::acceptsWhole))) {
            return Refusal.never(
                    Reason.CANNOT_SHARE,
                    need.resource(),
                    "the node's " + need.resource()
                            + " plugin gives fixed replicas of shared cards, and the pod asks for a size, for cores or for an unused card");
        }
        Reason unservable = unservable(pool.plugin(), need);
        return unservable == null ? null : Refusal.never(unservable, need.resource());
    }

    private static @Nullable Reason unservable(Plugin plugin, Need need) {
        List<Ask> asks = need.asks();
        if ((asks.size() > 1 || asks.get(0).lifetime() != Lifetime.APP) && plugin.is(Plugin.Trait.ONE_CONTAINER)) {
            return Reason.ONE_CONTAINER_ONLY;
        }
        if (need.selector().namesDevices() && !plugin.is(Plugin.Trait.STEERABLE)) {
            return Reason.CANNOT_STEER;
        }
        return plugin.is(Plugin.Trait.SHARING) || asks.stream().allMatch(Ask::acceptsWhole)
                ? null
                : Reason.CANNOT_SHARE;
    }

    private static @Nullable Reason miss(NodeState node, Demand demand, Pool pool, Need need) {
        DeviceSearch search = new DeviceSearch(node, demand, pool, need, DevicePolicy.FIRST, false);
        return search.run() ? null : search.nearestMiss();
    }

    private static @Nullable Reason miss(RemainingCapacity room) {
        Reason nearest = FirstFit.miss(room);
        if (nearest == null || room.containers().areInterchangeable()) {
            return nearest;
        }
        room.releaseAll();
        return switch (BinPacking.solve(room)) {
            case FITS -> null;
            case CANNOT_FIT -> nearest;
            case GAVE_UP -> Reason.SEARCH_LIMIT;
        };
    }

    private static Outcome place(NodeState node, Demand demand, DevicePolicy policy, boolean byLinks) {
        List<Grant> grants = new ArrayList<>();
        for (Need need : demand.needs()) {
            Pool pool = node.pool(need.resource());
            if (pool == null) {
                return Refusal.never(Reason.NO_DEVICES, need.resource());
            }
            Refusal barred = barred(pool, need);
            if (barred != null) {
                return barred;
            }
            DeviceSearch search = new DeviceSearch(node, demand, pool, need, policy, byLinks);
            if (need.asks().size() > 1) {
                // The packing is bounded, so it must decide here as it does for check, whatever the policy might find.
                RemainingCapacity room =
                        new RemainingCapacity(pool, need.selector(), new OrderedContainers(need.asks()));
                Refusal refusal = pack(pool, need, room);
                if (refusal != null) {
                    return refusal;
                }
                if (!search.run()) {
                    search.follow(room);
                }
            } else if (!search.run()) {
                return refusal(pool, need, search.nearestMiss(), miss(node, demand, pool.emptied(), need));
            }
            grants.addAll(search.grants());
        }
        return new Allocation(List.copyOf(grants));
    }
}
