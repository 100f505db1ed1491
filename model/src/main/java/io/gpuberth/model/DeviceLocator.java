package io.gpuberth.model;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds a bound pod's devices of one vendor, from Berth's record and the plugin's annotations together.
 *
 * <p>Every device that any of them names is charged the most that they or the limits say, within its size. A container
 * is unlocated only for as many devices as no one source names. So an edit of one source can add to a charge, and
 * never take from it.
 */
public final class DeviceLocator {
    /**
     * What the pod holds.
     *
     * @param grants in the kubelet's order; those on a device that has gone still count against a quota
     * @param fault what is wrong with the sources, or empty
     */
    public record LocatedDevices(List<Grant> grants, List<Need> unlocated, String fault) {}

    private record DeviceInPool(Pool pool, Device device) {}

    private final List<Pool> pools;
    private final List<RecordedDevices> sources;
    private final BiFunction<String, Pool, Optional<Device>> renumbered;
    private final UnaryOperator<String> quote;
    private final List<Grant> grants = new ArrayList<>();
    private final Set<String> faults = new LinkedHashSet<>();

    /**
     * For one call of {@link #locate}.
     *
     * @param pools all of the vendor's on the node; its plugin must be steerable
     * @param renumbered the device that may now be the one that had an id which the pool lacks
     * @param quote makes a user's text safe to show
     */
    public DeviceLocator(
            List<Pool> pools,
            List<RecordedDevices> sources,
            BiFunction<String, Pool, Optional<Device>> renumbered,
            UnaryOperator<String> quote) {
        this.pools = pools;
        this.sources = sources;
        this.renumbered = renumbered;
        this.quote = quote;
    }

    /** The needs are all that the pod has of this vendor. */
    public LocatedDevices locate(String vendor, List<Need> needs, NodeState node) {
        if (sources.isEmpty()) {
            faults.add("it has no record of its " + vendor + " devices, so it came by nodeName or another scheduler");
        }
        for (RecordedDevices source : sources) {
            if (!source.defect().isEmpty()) {
                addFault(source, source.defect());
            }
        }
        List<Need> unlocated = new ArrayList<>();
        boolean listed = true;
        for (Need need : needs) {
            Pool pool = node.pool(need.resource());
            if (pool != null && pool.devices().isEmpty()) {
                unlocated.add(need);
                listed = false;
                continue;
            }
            List<Ask> missing = new ArrayList<>();
            for (Ask ask : need.asks()) {
                Ask rest = charge(need.resource(), ask, pool);
                if (rest != null) {
                    missing.add(rest);
                }
            }
            if (!missing.isEmpty()) {
                unlocated.add(new Need(need.resource(), List.copyOf(missing), need.selector()));
            }
        }
        sources.forEach(source -> chargeUnmatched(source, needs));
        // Where the node's own inventory is missing, that is the fault to report, not the pod.
        return new LocatedDevices(
                grants, unlocated, listed ? faults.stream().limit(2).collect(Collectors.joining("; ")) : "");
    }

    /** Returns the part of the ask whose devices are unknown, or null. */
    private @Nullable Ask charge(String resource, Ask ask, @Nullable Pool pool) {
        List<List<Grant>> bySource = sources.stream()
                .map(source -> source.entries().stream()
                        .filter(entry -> isFor(entry, resource, ask))
                        .toList())
                .toList();
        boolean undisputed = undisputed(bySource);
        Map<String, Grant> byDevice = new LinkedHashMap<>();
        int known = 0;
        long memory = ask.memory();
        for (int i = 0; i < sources.size(); i++) {
            RecordedDevices source = sources.get(i);
            List<Grant> entries = bySource.get(i);
            Set<String> placed = new HashSet<>();
            for (Grant entry : entries) {
                Grant grant = grant(source, entry, ask, pool, undisputed);
                if (grant != null) {
                    byDevice.merge(grant.device(), grant, DeviceLocator::larger);
                    placed.add(entry.device());
                }
                if (memory > 0 && entry.memory() != RecordedDevices.ALL) {
                    memory = Math.max(memory, entry.memory());
                }
            }
            int named = ids(entries).size();
            if (source.divided()) {
                known = Math.max(known, named > 0 && placed.size() == named ? ask.count() : 0);
                continue;
            }
            known = Math.max(known, placed.size());
            if (source.defect().isEmpty() && (entries.size() != ask.count() || named != ask.count())) {
                addFault(
                        source,
                        title(ask) + " asks for " + ask.count() + " device(s), but " + entries.size() + " entries name "
                                + named);
            }
        }
        grants.addAll(byDevice.values());
        return known >= ask.count()
                ? null
                : new Ask(
                        ask.container(), ask.lifetime(), ask.count() - known, memory, ask.memoryPercent(), ask.cores());
    }

    /** Whether all sources can be read, and those that speak of the container name the same devices. */
    private boolean undisputed(List<List<Grant>> bySource) {
        int first = -1;
        for (int i = 0; i < sources.size(); i++) {
            if (bySource.get(i).isEmpty()) {
                continue;
            }
            if (first < 0) {
                first = i;
            } else if (!ids(bySource.get(first)).equals(ids(bySource.get(i)))) {
                faults.add(
                        sources.get(first).source() + " and " + sources.get(i).source() + " name different devices");
                return false;
            }
        }
        return sources.stream().allMatch(source -> source.defect().isEmpty());
    }

    /** A device that the node lacks is believed to have gone only if nothing hints at an edit. Otherwise null. */
    private @Nullable Grant grant(
            RecordedDevices source, Grant entry, Ask ask, @Nullable Pool pool, boolean undisputed) {
        DeviceInPool found = find(entry.device(), pool);
        if (found == null || !found.pool().resource().equals(entry.resource())) {
            addFault(source, "the node has no device " + quote.apply(entry.device()) + " for " + entry.resource());
        }
        if (found == null && !undisputed) {
            return null;
        }
        if (found == null && pool != null) {
            found = renumbered
                    .apply(entry.device(), pool)
                    .map(device -> new DeviceInPool(pool, device))
                    .orElse(null);
        }
        if (found == null) {
            long memory = Math.max(ask.memory(), entry.memory() == RecordedDevices.ALL ? 0 : entry.memory());
            int cores = Math.max(ask.cores(), Math.min(entry.cores(), 100));
            return new Grant(entry.resource(), ask.container(), ask.lifetime(), entry.device(), memory, cores);
        }
        Device device = found.device();
        // A plugin may round a request up, as for MIG. Defaults may have differed when the pod was placed, so only a
        // stated size has to match.
        boolean exact = ask.memory() > 0
                && !ask.hasDefaultSize()
                && !source.divided()
                && device.status() != Device.Status.UNSUPPORTED;
        if (exact && entry.memory() != ask.memory()) {
            addFault(
                    source,
                    title(ask) + " asks for " + ask.memory() + " of memory, not "
                            + (entry.memory() == RecordedDevices.ALL
                                    ? "the whole card"
                                    : Long.toString(entry.memory())));
        }
        long memory = Math.max(entry.memory(), source.divided() ? 0 : ask.memoryOn(device));
        return new Grant(
                found.pool().resource(),
                ask.container(),
                ask.lifetime(),
                device.id(),
                Math.min(memory, device.capacity().memory()),
                Math.max(ask.cores(), Math.min(entry.cores(), device.capacity().cores())));
    }

    /** Entries that go with no container's limits are charged on top, as far as the pod leaves room on the device. */
    private void chargeUnmatched(RecordedDevices source, List<Need> needs) {
        for (Grant entry : source.entries()) {
            boolean ours = pools.stream().anyMatch(pool -> pool.resource().equals(entry.resource()));
            if (!ours || needs.stream().anyMatch(need -> isFor(entry, need))) {
                continue;
            }
            addFault(source, "it lists " + quote.apply(entry.device()) + " for no container that asks for it");
            DeviceInPool found = find(entry.device(), null);
            if (found == null) {
                continue;
            }
            String resource = found.pool().resource();
            Load size = found.device().capacity();
            Load held = new Allocation(grants).footprint(resource).getOrDefault(entry.device(), Load.NONE);
            long wanted = found.pool().plugin().is(Plugin.Trait.SHARING) ? entry.memory() : size.memory();
            if (held.slots() < size.slots()) {
                grants.add(new Grant(
                        resource,
                        entry.container(),
                        Lifetime.APP,
                        entry.device(),
                        Math.max(0, Math.min(wanted, size.memory() - held.memory())),
                        Math.max(0, Math.min(entry.cores(), size.cores() - held.cores()))));
            }
        }
    }

    /** A card that is split anew keeps its id under another of the vendor's resources. */
    private @Nullable DeviceInPool find(String id, @Nullable Pool likely) {
        int at = likely == null ? -1 : likely.indexOf(id);
        if (likely != null && at >= 0) {
            return new DeviceInPool(likely, likely.devices().get(at));
        }
        for (Pool pool : pools) {
            if (pool.indexOf(id) >= 0) {
                return new DeviceInPool(pool, pool.devices().get(pool.indexOf(id)));
            }
        }
        return null;
    }

    private void addFault(RecordedDevices source, String what) {
        faults.add(source.source() + ": " + what);
    }

    private static boolean isFor(Grant entry, Need need) {
        return need.asks().stream().anyMatch(ask -> isFor(entry, need.resource(), ask));
    }

    private static boolean isFor(Grant entry, String resource, Ask ask) {
        return entry.resource().equals(resource) && entry.container().equals(ask.container());
    }

    private static Set<String> ids(List<Grant> entries) {
        Set<String> ids = new HashSet<>();
        entries.forEach(entry -> ids.add(entry.device()));
        return ids;
    }

    private static Grant larger(Grant one, Grant other) {
        Load load = one.load().max(other.load());
        return new Grant(one.resource(), one.container(), one.lifetime(), one.device(), load.memory(), load.cores());
    }

    private String title(Ask ask) {
        return "container " + quote.apply(ask.container());
    }
}
