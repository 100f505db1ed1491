package io.gpuberth.model.room;

import io.gpuberth.model.Demand;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/**
 * Empties one node after another, the worthiest first, onto nodes that stay in use anyway. The last moves are spent
 * exactly, as a knapsack. What a node is worth depends on whether moves or room run out first, so each is tried.
 */
final class NodeEmptying {
    private static final List<ToDoubleFunction<SourceNode>> WORTHS =
            List.of(SourceNode::gainPerMove, SourceNode::gainPerLoad, SourceNode::devices);
    private static final int KNAPSACK_MOVES = 64;

    /** The most pods that move to make room for one other. */
    private static final int CLEARING_MOVES = 3;

    private static final int CLEARING_TRIALS_PER_NODE = 100;

    /** Above any worth. */
    private static final double IDLE_RELUCTANCE = 1e9;

    private final ToDoubleFunction<SourceNode> worth;
    private final int maxMoves;

    /** The nodes that may yet be emptied, the worthiest first. */
    private final Map<String, SourceNode> queue = new LinkedHashMap<>();

    private final Set<Demand> noRoomToMake = new HashSet<>();
    private final PlannedCluster cluster;
    private long clearingTrials;
    private boolean roomWasShort;

    private NodeEmptying(MovePlanner input, ToDoubleFunction<SourceNode> worth, int maxMoves) {
        this.worth = worth;
        this.maxMoves = maxMoves;
        input.nodes().stream()
                .flatMap(node -> SourceNode.of(node).stream())
                .sorted(Comparator.comparingDouble(worth)
                        .thenComparingDouble(SourceNode::gainPerMove)
                        .reversed()
                        .thenComparingDouble(SourceNode::load))
                .forEach(node -> queue.put(node.name(), node));
        clearingTrials =
                (long) CLEARING_TRIALS_PER_NODE * Math.max(100, input.nodes().size());
        cluster = new PlannedCluster(input, this::reluctance);
    }

    static List<PlannedMove> best(MovePlanner input, int maxMoves) {
        List<PlannedCluster> plans = new ArrayList<>();
        for (ToDoubleFunction<SourceNode> worth : WORTHS) {
            NodeEmptying emptying = new NodeEmptying(input, worth, maxMoves);
            emptying.run();
            plans.add(emptying.cluster);
            if (!emptying.roomWasShort) {
                break;
            }
        }
        return Collections.min(
                        plans,
                        Comparator.comparingInt((PlannedCluster plan) -> -plan.idleDevices())
                                .thenComparingInt(PlannedCluster::moveCount))
                .moves();
    }

    private void run() {
        List<SourceNode> failed = new ArrayList<>();
        for (List<SourceNode> next = next(); !next.isEmpty(); next = next()) {
            for (SourceNode node : next) {
                queue.remove(node.name());
                int before = cluster.moveCount();
                if (!empty(node)) {
                    failed.add(node);
                    cluster.rankAgain(node.name());
                }
                if (cluster.moveCount() - before != node.moves()) {
                    // The rest was chosen for another number of moves.
                    roomWasShort = true;
                    break;
                }
            }
        }
        // By now there may be spare moves, or a smaller node that is idle.
        queue.clear();
        failed.forEach(this::empty);
    }

    private List<SourceNode> next() {
        if (movesLeft() <= KNAPSACK_MOVES) {
            return SourceNode.knapsack(queue.values(), movesLeft());
        }
        return queue.isEmpty() ? List.of() : List.of(queue.values().iterator().next());
    }

    private int movesLeft() {
        return maxMoves - cluster.moveCount();
    }

    private double reluctance(PlannedNode node) {
        if (node.isIdle()) {
            return IDLE_RELUCTANCE + node.usableDevices();
        }
        SourceNode queued = queue.get(node.name());
        return queued != null && node.pods().stream().allMatch(DevicePod::movable) ? worth.applyAsDouble(queued) : 0;
    }

    /** Makes all of the node's moves, or none. */
    private boolean empty(SourceNode source) {
        List<DevicePod> pods = cluster.node(source.name()).pods().stream()
                .sorted(DevicePod.LARGEST_FIRST)
                .toList();
        if (pods.size() > movesLeft() || !pods.stream().allMatch(cluster::mayMove)) {
            return false;
        }
        int movesBefore = cluster.moveCount();
        int idleBefore = cluster.idleDevices();
        Predicate<PlannedNode> inUse = node -> !node.isIdle() && !node.name().equals(source.name());
        boolean direct = true;
        for (int i = 0; i < pods.size(); i++) {
            DevicePod pod = pods.get(i);
            if (!cluster.moveAway(pod, source.name(), inUse)) {
                direct = false;
                boolean moved = makeRoomAndMove(pod, source, inUse, movesLeft() - (pods.size() - i))
                        || cluster.moveAway(
                                pod, source.name(), node -> node.isIdle() && node.usableDevices() < source.devices());
                if (!moved) {
                    break;
                }
            }
        }
        int gain = cluster.idleDevices() - idleBefore;
        boolean pays = cluster.node(source.name()).isIdle()
                && gain > 0
                && (direct || gain >= marginalGain() * (cluster.moveCount() - movesBefore));
        if (!pays) {
            cluster.undoTo(movesBefore);
        }
        return pays;
    }

    private boolean makeRoomAndMove(DevicePod pod, SourceNode source, Predicate<PlannedNode> inUse, int spareMoves) {
        if (spareMoves < 1 || clearingTrials <= 0 || noRoomToMake.contains(pod.demand())) {
            return false;
        }
        long before = cluster.trials();
        List<String> staying = cluster.names().stream()
                .filter(name -> !queue.containsKey(name) && inUse.test(cluster.node(name)))
                .toList();
        int movesBefore = cluster.moveCount();
        String cleared = new NodeClearing(cluster, pod).clear(staying, inUse, Math.min(CLEARING_MOVES, spareMoves));
        clearingTrials -= cluster.trials() - before + cluster.names().size() / 10;
        if (cleared != null && cluster.move(pod, source.name(), cleared)) {
            return true;
        }
        cluster.undoTo(movesBefore);
        noRoomToMake.add(pod.demand());
        return false;
    }

    /** What a move would gain on the first node for which the moves do not suffice. */
    private double marginalGain() {
        int left = movesLeft();
        for (SourceNode node : queue.values()) {
            left -= node.moves();
            if (left < 0) {
                return node.gainPerMove();
            }
        }
        return 0;
    }
}
