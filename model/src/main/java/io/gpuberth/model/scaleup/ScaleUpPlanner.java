package io.gpuberth.model.scaleup;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.quota.QuotaResource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Counts the nodes that waiting pods need. Each pod takes room that exists, else room on a node that is already
 * planned, else a new node. A pod that its quota would not admit after those before it takes nothing.
 */
public final class ScaleUpPlanner {
    private static final Policies TIGHTLY = new Policies(Strategy.BINPACK, Strategy.BINPACK);

    /** The autoscaler chooses the size. Too few nodes are made up for later, whereas too many are paid for. */
    private static final Comparator<NodeState> LARGEST_NODE_FIRST = Comparator.<NodeState>comparingLong(
                    node -> devices(node).count())
            .thenComparingLong(node -> devices(node)
                    .mapToLong(device -> device.capacity().memory())
                    .sum())
            .thenComparingLong(node -> node.free().milliCpu())
            .reversed();

    private record NamespaceQuota(String namespace, QuotaResource resource) {}

    private static final class FillingNode {
        final String name;
        final Set<String> apart = new HashSet<>();
        NodeState state;

        FillingNode(String name, NodeState state) {
            this.name = name;
            this.state = state;
        }
    }

    private final Map<String, FillingNode> existing = new HashMap<>();
    private final List<FillingNode> planned = new ArrayList<>();
    private final Map<NamespaceQuota, Long> charged = new HashMap<>();

    private ScaleUpPlanner() {}

    /**
     * @param groups earlier ones are served first
     * @param templates by name, an empty copy of each node
     * @param limit the most nodes to ask for
     */
    public static ScaleUpPlan plan(List<UnplacedPods> groups, Map<String, NodeState> templates, int limit) {
        List<Map.Entry<String, NodeState>> bySize = templates.entrySet().stream()
                .sorted(Map.Entry.<String, NodeState>comparingByValue(LARGEST_NODE_FIRST)
                        .thenComparing(Map.Entry.comparingByKey()))
                .toList();
        ScaleUpPlanner planner = new ScaleUpPlanner();
        List<Integer> nodes = new ArrayList<>();
        List<Integer> waiting = new ArrayList<>();
        for (UnplacedPods group : groups) {
            int homeless = group.count() - planner.fillExisting(group);
            int left = homeless - planner.fillPlanned(group, homeless);
            for (Map.Entry<String, NodeState> template : bySize) {
                while (left > 0 && nodes.size() < limit && group.templates().contains(template.getKey())) {
                    FillingNode node = new FillingNode(template.getKey(), template.getValue());
                    int taken = planner.fill(node, group, left);
                    if (taken == 0) {
                        break;
                    }
                    left -= taken;
                    planner.planned.add(node);
                    nodes.add(waiting.size());
                }
            }
            waiting.add(homeless - left);
        }
        return new ScaleUpPlan(List.copyOf(nodes), List.copyOf(waiting));
    }

    private int fillExisting(UnplacedPods group) {
        int taken = 0;
        for (Map.Entry<String, NodeState> room : new TreeMap<>(group.room()).entrySet()) {
            FillingNode node = existing.computeIfAbsent(room.getKey(), name -> new FillingNode(name, room.getValue()));
            taken += fill(node, group, group.count() - taken);
        }
        return taken;
    }

    private int fillPlanned(UnplacedPods group, int pods) {
        int taken = 0;
        for (FillingNode node : planned) {
            taken += group.templates().contains(node.name) ? fill(node, group, pods - taken) : 0;
        }
        return taken;
    }

    /** Returns how many of the pods the node took. */
    private int fill(FillingNode node, UnplacedPods group, int pods) {
        Demand demand = group.demand();
        int taken = 0;
        while (taken < pods
                && !node.apart.contains(group.apart())
                && node.state.free().holds(demand.host())
                && TIGHTLY.place(node.state, demand) instanceof Allocation allocation
                && charge(group, allocation)) {
            node.state = node.state.with(allocation, demand.host());
            if (!group.apart().isEmpty()) {
                node.apart.add(group.apart());
            }
            taken++;
        }
        return taken;
    }

    /** Quotas with scopes count as one for their namespace, which errs on the side of fewer nodes. */
    private boolean charge(UnplacedPods group, Allocation allocation) {
        Map<NamespaceQuota, Long> after = new HashMap<>();
        for (Map.Entry<QuotaResource, QuotaHeadroom.Balance> balance :
                group.headroom().balances().entrySet()) {
            NamespaceQuota quota = new NamespaceQuota(group.namespace(), balance.getKey());
            long asked = balance.getKey().charge(allocation);
            long total = charged.getOrDefault(quota, 0L) + asked;
            if (asked > 0 && total > balance.getValue().left()) {
                return false;
            }
            after.put(quota, total);
        }
        charged.putAll(after);
        return true;
    }

    private static Stream<Device> devices(NodeState node) {
        return node.pools().stream().flatMap(pool -> pool.devices().stream());
    }
}
