package io.gpuberth.model.room;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.Pool;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The nodes sorted by their room, so that the tightest fit for a pod is found without trying those that are too full. */
final class TargetIndex {
    /** Orders nodes by one measure of room. The name only tells equals apart. */
    private record RoomKey(long room, String node) implements Comparable<RoomKey> {
        @Override
        public int compareTo(RoomKey other) {
            return room != other.room ? Long.compare(room, other.room) : node.compareTo(other.node);
        }
    }

    /**
     * The nodes of one resource and one reluctance.
     *
     * @param byGap by the most memory that is left on a device in use
     * @param byUnused by the number of devices whose memory is all free
     */
    private record TargetTier(NavigableMap<RoomKey, PlannedNode> byGap, NavigableMap<RoomKey, PlannedNode> byUnused) {}

    private record IndexedRoom(TargetTier tier, RoomKey gap, RoomKey unused) {}

    private final ToDoubleFunction<PlannedNode> reluctance;
    private final Map<String, NavigableMap<Double, TargetTier>> byResource = new HashMap<>();
    private final Map<String, List<IndexedRoom>> byNode = new HashMap<>();

    TargetIndex(ToDoubleFunction<PlannedNode> reluctance) {
        this.reluctance = reluctance;
    }

    /** Adds the node, or replaces the one of that name. */
    void put(PlannedNode node) {
        for (IndexedRoom old : byNode.getOrDefault(node.name(), List.of())) {
            old.tier().byGap().remove(old.gap());
            old.tier().byUnused().remove(old.unused());
        }
        byNode.put(
                node.name(),
                node.state().pools().stream().map(pool -> add(node, pool)).toList());
    }

    /** The first that passes the test. Within a tier, a share fills a gap before it breaks into an unused device. */
    @Nullable
    PlannedNode first(Demand demand, Predicate<PlannedNode> test) {
        Need need = demand.needs().get(0);
        Ask ask = need.asks().get(0);
        boolean whole = ask.memory() == 0 && ask.memoryPercent() == 100;
        RoomKey leastGap = new RoomKey(ask.memory(), "");
        RoomKey leastUnused = new RoomKey(whole ? ask.count() : 1, "");
        for (TargetTier tier : byResource
                .getOrDefault(need.resource(), Collections.emptyNavigableMap())
                .values()) {
            PlannedNode found = whole ? null : first(tier.byGap(), leastGap, test);
            found = found != null ? found : first(tier.byUnused(), leastUnused, test);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private static @Nullable PlannedNode first(
            NavigableMap<RoomKey, PlannedNode> nodes, RoomKey least, Predicate<PlannedNode> test) {
        for (PlannedNode node : nodes.tailMap(least).values()) {
            if (test.test(node)) {
                return node;
            }
        }
        return null;
    }

    private IndexedRoom add(PlannedNode node, Pool pool) {
        long gap = -1;
        int unused = 0;
        for (int at = 0; at < pool.devices().size(); at++) {
            Device device = pool.devices().get(at);
            Load load = pool.loads().get(at);
            if (device.status() == Device.Status.OPEN
                    && load.slots() < device.capacity().slots()) {
                unused += load.memory() == 0 ? 1 : 0;
                gap = load.memory() == 0 ? gap : Math.max(gap, device.capacity().memory() - load.memory());
            }
        }
        TargetTier tier = byResource
                .computeIfAbsent(pool.resource(), resource -> new TreeMap<>())
                .computeIfAbsent(
                        reluctance.applyAsDouble(node), value -> new TargetTier(new TreeMap<>(), new TreeMap<>()));
        IndexedRoom room = new IndexedRoom(tier, new RoomKey(gap, node.name()), new RoomKey(unused, node.name()));
        tier.byGap().put(room.gap(), node);
        tier.byUnused().put(room.unused(), node);
        return room;
    }
}
