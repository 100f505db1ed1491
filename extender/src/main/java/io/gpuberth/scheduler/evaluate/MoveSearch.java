package io.gpuberth.scheduler.evaluate;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Grant;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.room.DevicePod;
import io.gpuberth.model.room.MovePlanner;
import io.gpuberth.model.room.PlannedMove;
import io.gpuberth.model.room.PlannedNode;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Plans moves on the cluster as it was when this was made. It reads memory only, and needs no turn of the loop. For one
 * thread.
 */
public final class MoveSearch {
    private final UnjudgedRules unjudged;
    private final Manifests manifests;
    private final MoveTargets targets;
    private final Map<String, PlannedNode> nodes = new LinkedHashMap<>();
    private final Map<String, Integer> allowances;
    private final List<MovePlan.StayingPod> staying = new ArrayList<>();

    /** @param excluded the caller's own reason to leave a pod alone, such as its namespace */
    public MoveSearch(NodeEvaluator evaluator, Manifests manifests, Function<PodFacts, Optional<StayReason>> excluded) {
        this.manifests = manifests;
        List<NodeView> views = evaluator.cache.allViews();
        unjudged = new UnjudgedRules(manifests, evaluator.cache.volumeClaims());
        targets = new MoveTargets(evaluator, views, manifests);
        MovablePods movable = new MovablePods(evaluator.cache, manifests);
        for (NodeView node : views) {
            if (node.served() && !node.idle().pools().isEmpty()) {
                nodes.put(node.name(), planned(node, movable, excluded));
            }
        }
        allowances = movable.allowances();
    }

    /** Leaves the most devices on nodes where no pod holds one. */
    public MovePlan emptyNodes(int maxMoves) {
        return plan(planner().emptyNodes(maxMoves), "", false);
    }

    /** Why no plan can promise this waiting pod a place, wherever there may be room. */
    public Optional<StayReason> obstacle(PodInfo waiting) {
        Optional<JsonNode> manifest = manifests.find(waiting.facts().ref());
        return manifest.isEmpty()
                        || !waiting.fault().isEmpty()
                        || !waiting.demand().wantsDevices()
                ? Optional.of(StayReason.UNREADABLE)
                : Optional.ofNullable(
                        unjudged.of(waiting.facts(), manifest.get().path("spec")));
    }

    /** The fewest moves that let the pod in. There are none if it has an {@link #obstacle}. */
    public MovePlan makeRoomFor(PodInfo waiting, int maxMoves) {
        if (obstacle(waiting).isPresent()) {
            return plan(List.of(), "", false);
        }
        targets.addWaiting(waiting);
        nodes.replaceAll((name, node) -> keepingPartners(node, waiting));
        MovePlanner.Opening opening =
                planner().makeRoomFor(DevicePod.waiting(waiting.uid(), waiting.demand()), maxMoves);
        return plan(opening.moves(), opening.node(), opening.searchCut());
    }

    /** Moves the pods off these devices. One that is in neither {@code moves} nor {@code staying} found no room or budget. */
    public MovePlan moveOff(String node, Set<String> devices, int maxMoves) {
        PlannedNode source = nodes.get(node);
        if (source == null) {
            return plan(List.of(), "", false);
        }
        Set<String> uids = source.pods().stream()
                .filter(pod -> pod.allocation().grants().stream().anyMatch(grant -> devices.contains(grant.device())))
                .map(DevicePod::id)
                .collect(Collectors.toSet());
        return plan(planner().moveOff(node, devices, uids, maxMoves), "", false);
    }

    /** The waiting pod would have to follow a partner that moved. */
    private PlannedNode keepingPartners(PlannedNode node, PodInfo waiting) {
        List<DevicePod> pods = new ArrayList<>();
        for (DevicePod pod : node.pods()) {
            if (pod.movable() && waiting.seeks(targets.pod(pod.id()))) {
                staying.add(new MovePlan.StayingPod(targets.pod(pod.id()), StayReason.DEVICE_AFFINITY));
                pods.add(new DevicePod(pod.id(), pod.demand(), pod.allocation(), false, Set.of()));
            } else {
                pods.add(pod);
            }
        }
        return new PlannedNode(node.name(), node.state(), List.copyOf(pods));
    }

    private MovePlanner planner() {
        return new MovePlanner(List.copyOf(nodes.values()), allowances, targets);
    }

    private PlannedNode planned(NodeView node, MovablePods movable, Function<PodFacts, Optional<StayReason>> excluded) {
        List<DevicePod> pods = new ArrayList<>();
        for (BoundPod bound : node.boundPods()) {
            PodInfo pod = bound.pod();
            if (pod.managed()) {
                Optional<StayReason> stays =
                        excluded.apply(pod.facts()).or(() -> Optional.ofNullable(movable.whyItStays(bound, node)));
                stays.ifPresent(reason -> staying.add(new MovePlan.StayingPod(pod, reason)));
                pods.add(new DevicePod(
                        pod.uid(),
                        pod.demand(),
                        bound.allocation(),
                        stays.isEmpty(),
                        stays.isEmpty() ? movable.budgets(pod.facts()) : Set.of()));
            }
        }
        // A node that a pod is heading for is not idle.
        Stream.concat(node.assumedPods().stream(), node.reservations().stream())
                .forEach(coming -> pods.add(
                        DevicePod.waiting(coming.pod().uid(), coming.pod().demand())));
        return new PlannedNode(node.name(), node.offered(), List.copyOf(pods));
    }

    private MovePlan plan(List<PlannedMove> moves, String roomOn, boolean searchCut) {
        Map<String, Integer> arrivals = new TreeMap<>();
        for (PlannedMove move : moves) {
            arrivals.merge(move.from(), -1, Integer::sum);
            arrivals.merge(move.to(), 1, Integer::sum);
        }
        List<String> emptied = new ArrayList<>();
        int freed = 0;
        for (Map.Entry<String, Integer> each : arrivals.entrySet()) {
            PlannedNode node = requireNonNull(nodes.get(each.getKey()));
            if (node.isIdle()) {
                freed -= node.usableDevices();
            } else if (node.pods().size() + each.getValue() == 0) {
                freed += node.usableDevices();
                emptied.add(node.name());
            }
        }
        return new MovePlan(
                moves.stream().map(this::podMove).toList(),
                List.copyOf(emptied),
                freed,
                roomOn,
                searchCut,
                List.copyOf(staying));
    }

    private MovePlan.PodMove podMove(PlannedMove move) {
        NodeState target = requireNonNull(nodes.get(move.to())).state();
        List<Grant> steered = move.devices().grants().stream()
                .filter(grant ->
                        requireNonNull(target.pool(grant.resource())).plugin().is(Plugin.Trait.STEERABLE))
                .toList();
        return new MovePlan.PodMove(targets.pod(move.pod()), move.from(), move.to(), new Allocation(steered));
    }
}
