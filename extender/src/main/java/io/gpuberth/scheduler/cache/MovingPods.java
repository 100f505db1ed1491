package io.gpuberth.scheduler.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows the moves that are recorded on nodes. Until a moved pod's replacement is bound, the pod itself stands in for it
 * on the node that it is to go to, and so keeps the room there. It changes on the loop only.
 */
public final class MovingPods {
    /** A pod for which moves keep room on a node. One that is bound stands in for its replacement. */
    private record KeptRoom(String node, PodInfo pod, Set<String> devices) {}

    private static final class NodeMoves {
        final RoomPlan plan;
        /** By UID, each victim as it was last seen. */
        final Map<String, PodInfo> victims = new HashMap<>();
        /** By UID, the replacements that have been bound. */
        final Map<String, PodFacts> replacements = new HashMap<>();

        /** The replacements that have been seen waiting. */
        final Set<RoomPlan.PodIdentity> arrivals = new LinkedHashSet<>();

        NodeMoves(RoomPlan plan) {
            this.plan = plan;
        }

        /** Returns whether the pod has a part in the plan. */
        boolean note(PodInfo pod) {
            boolean concerned = plan.waiting() != null && plan.waiting().uid().equals(pod.uid());
            for (RoomPlan.Victim victim : plan.victims()) {
                if (victim.pod().uid().equals(pod.uid())) {
                    victims.put(pod.uid(), pod);
                    concerned = true;
                } else if (victim.replacement() != null && victim.replacement().matches(pod.facts())) {
                    if (pod.facts().bound()) {
                        concerned |= replacements.put(pod.uid(), pod.facts()) == null;
                    } else {
                        arrivals.add(RoomPlan.PodIdentity.of(pod.facts()));
                        concerned = true;
                    }
                }
            }
            return concerned;
        }
    }

    private final PodIndex podIndex;
    private final Map<String, NodeMoves> byNode = new TreeMap<>();
    private volatile List<KeptRoom> kept = List.of();

    /** Pairs of a node and the UID of a controller that has lately lost a pod there. */
    private final Cache<List<String>, Boolean> departures;

    MovingPods(PodIndex podIndex, EventLoop loop) {
        this.podIndex = podIndex;
        this.departures = Caffeine.newBuilder()
                .maximumSize(20_000)
                .expireAfterWrite(Duration.ofMinutes(5))
                .ticker(loop::nanos)
                .executor(Runnable::run)
                .build();
    }

    /** Whether the pod could replace one that was moved off the node, by a plan that the node watch has yet to show. */
    public boolean mayReplaceOneFrom(String node, PodFacts pod) {
        return pod.controller() != null
                && departures.getIfPresent(List.of(node, pod.controller().uid())) != null;
    }

    /** The node on which room is being made or kept for a waiting pod, or empty. Safe on any thread. */
    public String plannedNode(PodInfo pod) {
        for (KeptRoom room : kept) {
            if (AssumedPod.standsFor(room.pod(), pod)) {
                return room.node();
            }
        }
        return RoomPlan.of(pod.facts()).map(RoomPlan::node).orElse("");
    }

    /** The devices that a move has planned on the node for a replacement, or none. Safe on any thread. */
    public Set<String> plannedDevices(PodInfo pod, String node) {
        return kept.stream()
                .filter(room -> room.node().equals(node) && AssumedPod.standsFor(room.pod(), pod))
                .findFirst()
                .map(KeptRoom::devices)
                .orElse(Set.of());
    }

    /** Whether the victim has been evicted, and the replacement that the plan expects of it has been bound. */
    public boolean isReplaced(RoomPlan plan, RoomPlan.Victim victim) {
        PodInfo live = live(victim.pod());
        NodeMoves moves = byNode.get(plan.node());
        RoomPlan.Replacement expected = victim.replacement();
        if (moves == null || (live != null && !live.facts().deleting())) {
            return false;
        }
        if (expected == null) {
            return true;
        }
        // The pods of one controller are alike, so its replacements count for its victims in turn.
        long earlier = plan.victims().stream()
                .takeWhile(other -> !other.equals(victim))
                .filter(other -> other.replacement() != null
                        && other.replacement().controller().equals(expected.controller()))
                .count();
        return moves.replacements.values().stream().filter(expected::matches).count() > earlier;
    }

    void nodeChanged(String name, @Nullable NodeFacts node) {
        RoomPlan plan = node == null ? null : RoomPlan.of(node).orElse(null);
        NodeMoves known = byNode.get(name);
        if (Objects.equals(plan, known == null ? null : known.plan)) {
            return;
        }
        if (plan == null) {
            byNode.remove(name);
        } else {
            NodeMoves moves = new NodeMoves(plan);
            if (known != null) {
                moves.victims.putAll(known.victims);
            }
            podIndex.pods().values().forEach(moves::note);
            byNode.put(name, moves);
        }
        refile();
    }

    void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        PodFacts left = before != null
                        && before.demand().wantsDevices()
                        && (after == null
                                || after.facts().deleting()
                                || !after.uid().equals(before.uid()))
                ? before.facts()
                : null;
        if (left != null && left.bound() && left.controller() != null) {
            departures.put(List.of(left.node(), left.controller().uid()), true);
        }
        boolean concerned = false;
        for (NodeMoves moves : byNode.values()) {
            concerned |= before != null && moves.note(before);
            concerned |= after != null && moves.note(after);
        }
        if (concerned) {
            refile();
        }
    }

    private void refile() {
        List<KeptRoom> rooms = new ArrayList<>();
        for (NodeMoves moves : byNode.values()) {
            PodInfo waiting = moves.plan.waiting() == null ? null : live(moves.plan.waiting());
            if (waiting != null && !waiting.facts().bound() && !waiting.facts().deleting()) {
                rooms.add(new KeptRoom(moves.plan.node(), waiting, Set.of()));
            }
            for (RoomPlan.Victim victim : moves.plan.victims()) {
                RoomPlan.Replacement replacement = victim.replacement();
                PodInfo pod = moves.victims.containsKey(victim.pod().uid()) || replacement == null
                        ? moves.victims.get(victim.pod().uid())
                        : waitingReplacement(moves, replacement);
                if (pod != null && replacement != null && !isReplaced(moves.plan, victim)) {
                    Set<String> devices = Set.copyOf(replacement.devices());
                    rooms.add(new KeptRoom(
                            replacement.node(),
                            new PodInfo(pod.facts(), pod.demand().onlyOn(devices), pod.fault()),
                            devices));
                }
            }
        }
        kept.forEach(room -> podIndex.touch(room.node()).planned.clear());
        rooms.forEach(room -> podIndex.touch(room.node()).planned.add(room.pod()));
        kept = List.copyOf(rooms);
    }

    /** A replica that started after the victim had gone never saw it, and has only the replacement to keep room for. */
    private @Nullable PodInfo waitingReplacement(NodeMoves moves, RoomPlan.Replacement expected) {
        return moves.arrivals.stream()
                .flatMap(arrival -> Stream.ofNullable(live(arrival)))
                .filter(pod -> expected.matches(pod.facts())
                        && !pod.facts().bound()
                        && !pod.facts().deleting())
                .min(Comparator.comparing(PodInfo::uid))
                .orElse(null);
    }

    private @Nullable PodInfo live(RoomPlan.PodIdentity pod) {
        PodInfo known = podIndex.pods().get(pod.ref().key());
        return known != null && known.uid().equals(pod.uid()) ? known : null;
    }
}
