package io.gpuberth.model.room;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Plans moves of running pods. The moves of a plan are in order: each fits once the earlier ones are made. No pod moves
 * twice. Equal input gives an equal plan.
 *
 * @param allowances by budget, how many of its pods one plan may move; a budget that is absent allows none
 */
public record MovePlanner(List<PlannedNode> nodes, Map<String, Integer> allowances, MoveRules rules) {
    /**
     * A way in for a waiting pod.
     *
     * @param node where it fits after the moves; empty if no way was found
     * @param searchCut a shorter way, or any if none was found, may exist beyond the search's limit
     */
    public record Opening(String node, List<PlannedMove> moves, boolean searchCut) {}

    /** Leaves the most devices on nodes where no pod holds one. */
    public List<PlannedMove> emptyNodes(int maxMoves) {
        return NodeEmptying.best(this, maxMoves);
    }

    /** The fewest moves after which the pod fits. Each takes a pod to another node. */
    public Opening makeRoomFor(DevicePod waiting, int maxMoves) {
        return new FewestMoves(new PlannedCluster(this, MovePlanner::idleLast), waiting).find(maxMoves);
    }

    /**
     * Moves these pods off these devices of a node, to other devices there or elsewhere. A pod that cannot go is left
     * out.
     */
    public List<PlannedMove> moveOff(String node, Set<String> devices, Set<String> pods, int maxMoves) {
        List<PlannedNode> closed = nodes.stream()
                .map(each -> each.name().equals(node) ? each.closing(devices) : each)
                .toList();
        PlannedCluster cluster = new PlannedCluster(new MovePlanner(closed, allowances, rules), MovePlanner::idleLast);
        List<DevicePod> left = new ArrayList<>(cluster.node(node).pods());
        left.removeIf(pod -> !pods.contains(pod.id()));
        left.sort(DevicePod.LARGEST_FIRST);
        // One pod's leaving can free the CPU or the open device that an earlier one lacked.
        for (int before = -1; before < cluster.moveCount(); ) {
            before = cluster.moveCount();
            for (Iterator<DevicePod> each = left.iterator(); each.hasNext() && cluster.moveCount() < maxMoves; ) {
                DevicePod pod = each.next();
                if (cluster.move(pod, node, node) || cluster.moveAway(pod, node, any -> true)) {
                    each.remove();
                }
            }
        }
        return cluster.moves();
    }

    private static double idleLast(PlannedNode node) {
        return node.isIdle() ? 1 + node.usableDevices() : 0;
    }
}
