package io.gpuberth.model.room;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * The fewest moves that let a waiting pod in. {@link NodeClearing} gives a first answer. Then shorter plans are searched
 * by length, among them chains, where one pod makes room for another that must move.
 */
final class FewestMoves {
    private static final long TRIALS = 300_000;

    private final PlannedCluster cluster;
    private final DevicePod waiting;
    private final NodeClearing clearing;

    /** The pods for which room is being made. Each will cost a move. */
    private final Set<String> underWay = new HashSet<>();

    private long lastTrial;
    private int length;

    FewestMoves(PlannedCluster cluster, DevicePod waiting) {
        this.cluster = cluster;
        this.waiting = waiting;
        this.clearing = new NodeClearing(cluster, waiting);
    }

    MovePlanner.Opening find(int maxMoves) {
        for (String node : cluster.names()) {
            if (cluster.place(waiting, cluster.node(node)) != null) {
                return new MovePlanner.Opening(node, List.of(), false);
            }
        }
        String cleared = clearing.clear(List.copyOf(cluster.names()), any -> true, maxMoves);
        List<PlannedMove> first = cluster.moves();
        cluster.undoTo(0);
        int longest = cleared != null ? first.size() - 1 : Math.min(maxMoves, movablePods());
        Map<String, Integer> leastMoves = longest > 0 ? leastMovesByNode() : Map.of();
        lastTrial = cluster.trials() + TRIALS;
        for (length = 1; length <= longest && !leastMoves.isEmpty() && !isCut(); length++) {
            for (Map.Entry<String, Integer> node : leastMoves.entrySet()) {
                if (node.getValue() <= length && makeRoom(waiting, node.getKey(), () -> true)) {
                    return new MovePlanner.Opening(node.getKey(), cluster.moves(), false);
                }
            }
        }
        return new MovePlanner.Opening(cleared == null ? "" : cleared, first, isCut());
    }

    private Map<String, Integer> leastMovesByNode() {
        Map<String, Integer> least = new LinkedHashMap<>();
        for (String node : cluster.names()) {
            clearing.leaving(node, Set.of()).ifPresent(pods -> least.put(node, pods.size()));
        }
        return least;
    }

    private int movablePods() {
        return (int) cluster.names().stream()
                .flatMap(name -> cluster.node(name).pods().stream())
                .filter(cluster::mayMove)
                .count();
    }

    private boolean isCut() {
        return cluster.trials() > lastTrial;
    }

    /** Whether some moves make the pod fit the node and then let {@code rest} succeed. They are kept only if so. */
    private boolean makeRoom(DevicePod pod, String node, BooleanSupplier rest) {
        if (isCut()) {
            return false;
        }
        if (cluster.place(pod, cluster.node(node)) != null && rest.getAsBoolean()) {
            return true;
        }
        if (cluster.moveCount() + underWay.size() >= length || !cluster.accepts(pod, node)) {
            return false;
        }
        for (DevicePod other : cluster.node(node).pods()) {
            if (cluster.mayMove(other)
                    && !underWay.contains(other.id())
                    && moveAway(other, node, () -> makeRoom(pod, node, rest))) {
                return true;
            }
        }
        return false;
    }

    private boolean moveAway(DevicePod pod, String from, BooleanSupplier rest) {
        underWay.add(pod.id());
        boolean found = cluster.names().stream()
                .takeWhile(to -> !isCut())
                .anyMatch(to -> !to.equals(from) && makeRoom(pod, to, () -> move(pod, from, to, rest)));
        underWay.remove(pod.id());
        return found;
    }

    private boolean move(DevicePod pod, String from, String to, BooleanSupplier rest) {
        int before = cluster.moveCount();
        underWay.remove(pod.id());
        if (cluster.move(pod, from, to) && rest.getAsBoolean()) {
            return true;
        }
        underWay.add(pod.id());
        cluster.undoTo(before);
        return false;
    }
}
