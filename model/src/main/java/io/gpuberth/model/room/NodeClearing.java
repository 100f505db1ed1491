package io.gpuberth.model.room;

import io.gpuberth.model.Grant;
import io.gpuberth.model.Preemption;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes room for one pod on the node where the fewest pods must leave. Each of them goes straight to free room. */
final class NodeClearing {
    /** @param stuck the node's pods that have found no other place */
    private record ClearingOption(String node, List<DevicePod> leaving, Set<String> stuck) {}

    private final PlannedCluster cluster;
    private final DevicePod pod;

    NodeClearing(PlannedCluster cluster, DevicePod pod) {
        this.cluster = cluster;
        this.pod = pod;
    }

    /**
     * Makes the moves, and returns the node; or makes none, and returns null.
     *
     * @param nodes those to try, in order of preference
     * @param targets where their pods may go
     */
    @Nullable
    String clear(List<String> nodes, Predicate<PlannedNode> targets, int maxMoves) {
        NavigableMap<Integer, Deque<ClearingOption>> bySize = new TreeMap<>();
        Iterator<String> untried = nodes.iterator();
        while (untried.hasNext() || !bySize.isEmpty()) {
            // No node can beat a single move, so that is tried before the other nodes are searched.
            if (untried.hasNext() && bySize.floorKey(1) == null) {
                offer(bySize, untried.next(), Set.of(), maxMoves);
                continue;
            }
            Deque<ClearingOption> smallest = bySize.firstEntry().getValue();
            ClearingOption option = smallest.remove();
            if (smallest.isEmpty()) {
                bySize.pollFirstEntry();
            }
            int before = cluster.moveCount();
            DevicePod failed = moveAway(option, targets);
            if (failed == null && cluster.place(pod, cluster.node(option.node())) != null) {
                return option.node();
            }
            cluster.undoTo(before);
            if (failed != null) {
                Set<String> stuck = new HashSet<>(option.stuck());
                stuck.add(failed.id());
                offer(bySize, option.node(), stuck, maxMoves);
            }
        }
        return null;
    }

    /** The fewest pods that must leave the node, largest first, wherever they might go. Empty if none would do. */
    Optional<List<DevicePod>> leaving(String name, Set<String> stuck) {
        if (!cluster.accepts(pod, name)) {
            return Optional.empty();
        }
        PlannedNode node = cluster.node(name);
        List<DevicePod> movable = node.pods().stream()
                .filter(each -> cluster.mayMove(each) && !stuck.contains(each.id()))
                .toList();
        if (cluster.place(pod, node.without(movable)) == null) {
            return Optional.empty();
        }
        List<DevicePod> pods = crowdedFirst(node, movable);
        // The victim search spares equals in the order of their ids, so those follow the positions.
        Map<Preemption.Candidate, DevicePod> byCandidate = new LinkedHashMap<>();
        for (DevicePod each : pods) {
            String id = Integer.toString(10 * pods.size() + byCandidate.size());
            byCandidate.put(new Preemption.Candidate(id, 0, false, each.budgets(), devices(each)), each);
        }
        return Preemption.chooseByPosition(
                        List.copyOf(byCandidate.keySet()),
                        new BitSet(),
                        cluster.allowances(),
                        gone -> cluster.place(
                                        pod,
                                        node.without(gone.stream()
                                                .mapToObj(pods::get)
                                                .toList()))
                                != null)
                .map(found -> found.victims().stream()
                        .map(victim -> Objects.requireNonNull(byCandidate.get(victim)))
                        .sorted(DevicePod.LARGEST_FIRST)
                        .toList());
    }

    private void offer(Map<Integer, Deque<ClearingOption>> bySize, String node, Set<String> stuck, int maxMoves) {
        leaving(node, stuck)
                .filter(pods -> pods.size() <= maxMoves)
                .ifPresent(pods -> bySize.computeIfAbsent(pods.size(), size -> new ArrayDeque<>())
                        .add(new ClearingOption(node, pods, stuck)));
    }

    /** Returns the first pod that finds no place, or null. */
    private @Nullable DevicePod moveAway(ClearingOption option, Predicate<PlannedNode> targets) {
        for (DevicePod each : option.leaving()) {
            if (!cluster.moveAway(each, option.node(), targets)) {
                return each;
            }
        }
        return null;
    }

    /** Those on the devices that take the most moves to free come first. */
    private static List<DevicePod> crowdedFirst(PlannedNode node, List<DevicePod> pods) {
        Map<String, Double> movesByDevice = new HashMap<>();
        for (DevicePod each : node.pods()) {
            Set<String> devices = devices(each);
            devices.forEach(device -> movesByDevice.merge(device, 1.0 / devices.size(), Double::sum));
        }
        return pods.stream()
                .sorted(Comparator.comparingDouble(each -> -devices(each).stream()
                        .mapToDouble(device -> movesByDevice.getOrDefault(device, 0.0))
                        .max()
                        .orElse(0)))
                .toList();
    }

    private static Set<String> devices(DevicePod pod) {
        return pod.allocation().grants().stream().map(Grant::device).collect(Collectors.toSet());
    }
}
