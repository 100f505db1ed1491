package io.gpuberth.model.room;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A node in use whose pods may all move.
 *
 * @param devices what emptying it gains
 * @param moves what that costs at least
 * @param load how many devices' worth of room its pods need elsewhere
 */
record SourceNode(String name, int devices, int moves, double load) {
    static Optional<SourceNode> of(PlannedNode node) {
        if (node.isIdle() || node.usableDevices() == 0 || !node.pods().stream().allMatch(DevicePod::movable)) {
            return Optional.empty();
        }
        double load = node.state().pools().stream()
                .mapToDouble(pool -> pool.fill() * pool.devices().size())
                .sum();
        return Optional.of(
                new SourceNode(node.name(), node.usableDevices(), node.pods().size(), load));
    }

    double gainPerMove() {
        return (double) devices / moves;
    }

    /** Rounded, so that nodes fall into few tiers. */
    double gainPerLoad() {
        return Math.ceil(8 * devices / Math.max(0.25, load));
    }

    /** Those that gain the most within the moves, in the given order. Of equal sets, one with the fewest moves. */
    static List<SourceNode> knapsack(Collection<SourceNode> nodes, int moves) {
        // No answer has more nodes of one kind than the moves pay for.
        Map<List<Integer>, Integer> alike = new HashMap<>();
        List<SourceNode> items = new ArrayList<>();
        for (SourceNode node : nodes) {
            if (alike.merge(List.of(node.devices, node.moves), node.moves, Integer::sum) <= moves) {
                items.add(node);
            }
        }
        int[][] gain = new int[items.size() + 1][moves + 1];
        for (int i = 0; i < items.size(); i++) {
            SourceNode node = items.get(i);
            for (int spent = 0; spent <= moves; spent++) {
                gain[i + 1][spent] =
                        Math.max(gain[i][spent], spent < node.moves ? 0 : gain[i][spent - node.moves] + node.devices);
            }
        }
        int left = moves;
        while (left > 0 && gain[items.size()][left - 1] == gain[items.size()][moves]) {
            left--;
        }
        Deque<SourceNode> chosen = new ArrayDeque<>();
        for (int i = items.size(); i > 0; i--) {
            if (gain[i][left] != gain[i - 1][left]) {
                chosen.addFirst(items.get(i - 1));
                left -= items.get(i - 1).moves;
            }
        }
        return List.copyOf(chosen);
    }
}
