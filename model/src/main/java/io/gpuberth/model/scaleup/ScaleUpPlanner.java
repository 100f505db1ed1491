package io.gpuberth.model.scaleup;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.DeviceAffinity;
import io.gpuberth.model.DeviceAffinity.DeviceUse;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.quota.QuotaResource;
import io.gpuberth.model.scaleup.UnplacedPods.Room;
import io.gpuberth.model.scaleup.UnplacedPods.Ties;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Counts the nodes that waiting pods need. Each pod takes room that exists, else room on a node that is already
 * planned, else a new node. A pod that its quota would not admit after those before it takes nothing, and neither
 * does a group that could not start as a whole.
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

    private record PlacedPod(int kind, Allocation devices) {}

    private record NewNode(String template, List<PlacedPod> pods) {}

    private final List<UnplacedPods> kinds;
    private final Map<String, NodeState> templates;
    private final List<String> templatesBySize;

    // The lists of pods are immutable, so a shallow copy of these makes a trial.
    private final Map<String, List<PlacedPod>> existing = new TreeMap<>();
    private final List<NewNode> planned = new ArrayList<>();
    private final Map<NamespaceQuota, Long> charged = new HashMap<>();
    private final Map<Integer, Integer> placedByKind = new HashMap<>();

    private ScaleUpPlanner(List<UnplacedPods> kinds, Map<String, NodeState> templates, List<String> templatesBySize) {
        this.kinds = kinds;
        this.templates = templates;
        this.templatesBySize = templatesBySize;
    }

    /**
     * @param kinds earlier ones are served first, and a group is served in the turn of its first kind
     * @param templates by name, an empty copy of each node
     * @param limit the most new nodes to ask for
     */
    public static ScaleUpPlan plan(List<UnplacedPods> kinds, Map<String, NodeState> templates, int limit) {
        List<String> bySize = templates.entrySet().stream()
                .sorted(Map.Entry.<String, NodeState>comparingByValue(LARGEST_NODE_FIRST)
                        .thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::getKey)
                .toList();
        ScaleUpPlanner planner = new ScaleUpPlanner(kinds, templates, bySize);
        Set<String> served = new HashSet<>();
        for (int kind = 0; kind < kinds.size(); kind++) {
            String group = planner.groupOf(kind);
            if (group.isEmpty()) {
                planner.fillExisting(kind, false);
                planner.fillPlanned(kind, false);
                planner.fillNew(kind, false, limit);
            } else if (served.add(group)) {
                planner = planner.withGroup(group, limit);
            }
        }
        return planner.result(limit);
    }

    /** The plan with every member placed, or else this one. */
    private ScaleUpPlanner withGroup(String group, int limit) {
        // Members that no new node would take get the first pick of the room that exists.
        List<Integer> members = IntStream.range(0, kinds.size())
                .filter(kind -> groupOf(kind).equals(group))
                .boxed()
                .sorted(Comparator.comparing(
                        kind -> !kinds.get(kind).templates().isEmpty()))
                .toList();
        // Only a plan that runs past the limit tells whether a large group could start. The result is cut short.
        int most = planned.size() < limit ? Integer.MAX_VALUE : limit;
        ScaleUpPlanner trial = copy();
        if (trial.placeAll(members, false, most)) {
            return trial;
        }
        trial = copy();
        return members.stream().anyMatch(kind -> isSought(kind, members)) && trial.placeAll(members, true, most)
                ? trial
                : this;
    }

    /** With {@code afresh}, members that others must join start on a new node, where there is the most room for that. */
    private boolean placeAll(List<Integer> members, boolean afresh, int limit) {
        int left = members.stream().mapToInt(this::left).sum();
        int before;
        // A member may have to wait for a later one to be its partner.
        do {
            before = left;
            for (int kind : members) {
                boolean sought = isSought(kind, members);
                if (!afresh || !sought || mustJoin(kind)) {
                    fillExisting(kind, sought);
                    fillPlanned(kind, sought);
                }
                fillNew(kind, sought, limit);
            }
            left = members.stream().mapToInt(this::left).sum();
        } while (left > 0 && left < before);
        return left == 0;
    }

    private ScaleUpPlanner copy() {
        ScaleUpPlanner copy = new ScaleUpPlanner(kinds, templates, templatesBySize);
        copy.existing.putAll(existing);
        copy.planned.addAll(planned);
        copy.charged.putAll(charged);
        copy.placedByKind.putAll(placedByKind);
        return copy;
    }

    private ScaleUpPlan result(int limit) {
        List<Integer> firsts = new ArrayList<>();
        List<Integer> waiting = new ArrayList<>(Collections.nCopies(kinds.size(), 0));
        Set<String> waitingGroups = new HashSet<>();
        for (NewNode node : planned.subList(0, Math.min(limit, planned.size()))) {
            firsts.add(node.pods().get(0).kind());
            for (PlacedPod pod : node.pods()) {
                waiting.set(pod.kind(), waiting.get(pod.kind()) + 1);
                waitingGroups.add(groupOf(pod.kind()));
            }
        }
        waitingGroups.remove("");
        // No member binds until all can, so an idle node stays idle and uses up a placeholder.
        List<Integer> nodes = new ArrayList<>(firsts);
        existing.forEach((name, pods) -> {
            if (pods.stream().allMatch(pod -> waitingGroups.contains(groupOf(pod.kind())))) {
                firsts.stream()
                        .filter(kind -> takesPlaceholder(name, kind))
                        .findFirst()
                        .ifPresent(nodes::add);
            }
        });
        return new ScaleUpPlan(List.copyOf(nodes), List.copyOf(waiting));
    }

    private boolean takesPlaceholder(String node, int kind) {
        Room room = kinds.get(kind).room().get(node);
        return room != null && room.takesPlaceholder();
    }

    private void fillExisting(int kind, boolean sought) {
        List<Map.Entry<String, Room>> rooms =
                new ArrayList<>(kinds.get(kind).room().entrySet());
        rooms.sort(Map.Entry.comparingByKey());
        if (sought) {
            rooms.sort(Comparator.comparingLong(
                    room -> -mostFreeMemory(room.getValue().state())));
        }
        for (Map.Entry<String, Room> room : rooms) {
            List<PlacedPod> pods = fill(kind, sought, room.getValue(), existing.getOrDefault(room.getKey(), List.of()));
            if (!pods.isEmpty()) {
                existing.put(room.getKey(), pods);
            }
        }
    }

    private void fillPlanned(int kind, boolean sought) {
        planned.replaceAll(node -> kinds.get(kind).templates().contains(node.template())
                ? new NewNode(node.template(), fill(kind, sought, emptyCopy(node.template()), node.pods()))
                : node);
    }

    private void fillNew(int kind, boolean sought, int limit) {
        for (String template : templatesBySize) {
            while (planned.size() < limit && kinds.get(kind).templates().contains(template)) {
                List<PlacedPod> pods = fill(kind, sought, emptyCopy(template), List.of());
                if (pods.isEmpty()) {
                    break;
                }
                planned.add(new NewNode(template, pods));
            }
        }
    }

    private Room emptyCopy(String template) {
        return new Room(requireNonNull(templates.get(template)), DeviceAffinity.NONE, true);
    }

    /** Returns the pods that the plan had on the node, and as many of this kind as it takes besides. */
    private List<PlacedPod> fill(int kind, boolean sought, Room room, List<PlacedPod> before) {
        if (left(kind) == 0) {
            return before;
        }
        UnplacedPods unplaced = kinds.get(kind);
        Demand demand = sought ? onEmptiestDevice(unplaced.demand()) : unplaced.demand();
        List<PlacedPod> pods = new ArrayList<>(before);
        // Each kind has its own view of a node, since room that is kept there yields to a higher priority.
        NodeState state = room.state();
        for (PlacedPod pod : before) {
            state = state.with(pod.devices(), kinds.get(pod.kind()).demand().host());
        }
        while (left(kind) > 0
                && !isKeptApart(unplaced, pods)
                && state.free().holds(demand.host())
                && TIGHTLY.place(state, affinity(kind, room, pods).narrow(state, demand)) instanceof Allocation devices
                && charge(unplaced, devices)) {
            state = state.with(devices, demand.host());
            pods.add(new PlacedPod(kind, devices));
            placedByKind.merge(kind, 1, Integer::sum);
        }
        return List.copyOf(pods);
    }

    private boolean isKeptApart(UnplacedPods unplaced, List<PlacedPod> pods) {
        return !unplaced.apart().isEmpty()
                && pods.stream().anyMatch(pod -> kinds.get(pod.kind()).apart().equals(unplaced.apart()));
    }

    private DeviceAffinity affinity(int kind, Room room, List<PlacedPod> pods) {
        Ties ties = kinds.get(kind).ties();
        DeviceAffinity present = room.affinity();
        return new DeviceAffinity(
                mustJoin(kind) ? uses(requireNonNullElse(present.partners(), List.of()), pods, ties.seeks()) : null,
                uses(present.avoided(), pods, ties.avoids()));
    }

    private static List<DeviceUse> uses(List<DeviceUse> present, List<PlacedPod> pods, Set<Integer> ofKinds) {
        return Stream.concat(
                        present.stream(),
                        pods.stream()
                                .filter(pod -> ofKinds.contains(pod.kind()))
                                .map(pod -> new DeviceUse(pod.devices(), List.of())))
                .toList();
    }

    private boolean mustJoin(int kind) {
        Ties ties = kinds.get(kind).ties();
        return ties.needsPartner() || ties.seeks().stream().anyMatch(placedByKind::containsKey);
    }

    private boolean isSought(int kind, List<Integer> members) {
        return members.stream()
                .anyMatch(member -> kinds.get(member).ties().seeks().contains(kind));
    }

    private String groupOf(int kind) {
        return kinds.get(kind).ties().group();
    }

    private int left(int kind) {
        return kinds.get(kind).count() - placedByKind.getOrDefault(kind, 0);
    }

    private static Demand onEmptiestDevice(Demand demand) {
        Preference own = demand.preference();
        return new Demand(
                demand.needs(),
                demand.host(),
                new Preference(own.amongNodes(), Strategy.SPREAD, own.numaFirst(), own.linksFirst()));
    }

    private static long mostFreeMemory(NodeState node) {
        return node.pools().stream()
                .flatMapToLong(pool -> IntStream.range(0, pool.devices().size())
                        .mapToLong(i -> pool.devices().get(i).capacity().memory()
                                - pool.loads().get(i).memory()))
                .max()
                .orElse(0);
    }

    /** Quotas with scopes count as one for their namespace, which errs on the side of fewer nodes. */
    private boolean charge(UnplacedPods unplaced, Allocation allocation) {
        Map<NamespaceQuota, Long> after = new HashMap<>();
        for (Map.Entry<QuotaResource, QuotaHeadroom.Balance> balance :
                unplaced.headroom().balances().entrySet()) {
            NamespaceQuota quota = new NamespaceQuota(unplaced.namespace(), balance.getKey());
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
