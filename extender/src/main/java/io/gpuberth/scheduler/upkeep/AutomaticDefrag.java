package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.MoveConsent;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.Manifests;
import io.gpuberth.scheduler.evaluate.MovePlan;
import io.gpuberth.scheduler.evaluate.MoveSearch;
import io.gpuberth.scheduler.evaluate.StayReason;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** Plans moves for a pod that has waited long, among the pods that are marked as movable. On the loop only. */
public final class AutomaticDefrag {
    private static final Logger LOG = LoggerFactory.getLogger(AutomaticDefrag.class);
    private static final Duration TICK = Duration.ofSeconds(5);
    private static final Duration TRY_AGAIN_AFTER = Duration.ofMinutes(2);
    /** Each is read whole, one after another. */
    private static final int MOST_PODS_READ = 500;

    /** In one search. The others come in the next. */
    private static final int MOST_WAITING_PODS = 50;

    private final UpkeepParts parts;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final RoomOptions options;
    private final MoveSteps steps;
    /** By UID, when a search for the pod last began. */
    private final Map<String, Long> tried = new HashMap<>();

    private boolean searching;

    private AutomaticDefrag(UpkeepParts parts, RoomOptions options) {
        this.parts = parts;
        this.loop = parts.loop();
        this.cache = parts.cache();
        this.options = options;
        this.steps = new MoveSteps(cache, options);
    }

    public static void start(UpkeepParts parts, RoomOptions options) {
        if (options.automaticDefrag()) {
            parts.loop().every(TICK, new AutomaticDefrag(parts, options)::planForOnePod);
        }
    }

    private void planForOnePod() {
        tried.values().removeIf(at -> loop.since(at).compareTo(TRY_AGAIN_AFTER) > 0);
        if (searching || !cache.settled() || !steps.mayStartAutomaticMoves("", loop.now())) {
            return;
        }
        List<PodInfo> waiting = cache.pods().stream()
                .filter(pod -> hasWaitedLong(pod) && !tried.containsKey(pod.uid()))
                .sorted(Comparator.comparingInt(PodInfo::priority)
                        .reversed()
                        .thenComparingLong(pod -> pod.facts().created())
                        .thenComparing(PodInfo::uid))
                .limit(MOST_WAITING_PODS)
                .toList();
        if (waiting.isEmpty()) {
            return;
        }
        waiting.forEach(pod -> tried.put(pod.uid(), loop.nanos()));
        searching = true;
        loop.after(
                read(waiting)
                        .thenCompose(manifests -> loop.offload(() -> search(waiting, manifests)))
                        .thenComposeAsync(
                                found -> found.map(this::record).orElse(CompletableFuture.completedFuture(false)),
                                loop),
                recorded -> {
                    searching = false;
                    if (recorded) {
                        // The search ended at the first pod that it could help.
                        waiting.forEach(pod -> tried.remove(pod.uid()));
                    }
                },
                failure -> {
                    searching = false;
                    if (failure.isConflict()) {
                        waiting.forEach(pod -> tried.remove(pod.uid()));
                    } else {
                        LOG.warn("Cannot plan automatic moves: {}", failure.getMessage());
                    }
                });
    }

    private boolean hasWaitedLong(PodInfo pod) {
        PodFacts facts = pod.facts();
        return !facts.bound()
                && !facts.deleting()
                && !facts.unschedulable().isEmpty()
                && pod.demand().wantsDevices()
                && cache.serves(facts)
                && !facts.labels().containsKey(Placeholder.LABEL)
                && RoomPlan.nominatedNode(facts).isEmpty()
                && cache.movingPods().plannedNode(pod).isEmpty()
                && !Instant.ofEpochSecond(facts.created())
                        .plus(options.defragAfter())
                        .isAfter(loop.now());
    }

    /** What cannot be read stays missing, which keeps its pods in place. */
    private CompletableFuture<Map<ObjectRef, JsonNode>> read(List<PodInfo> waiting) {
        List<PodFacts> movable = cache.pods().stream()
                .map(PodInfo::facts)
                .filter(pod -> pod.bound() && MoveConsent.of(pod) == MoveConsent.GIVEN && cache.serves(pod))
                .sorted(Comparator.comparing(PodFacts::uid))
                .limit(MOST_PODS_READ)
                .toList();
        Set<ObjectRef> needed = new LinkedHashSet<>();
        if (!movable.isEmpty()) {
            Stream.concat(waiting.stream().map(PodInfo::facts), movable.stream())
                    .forEach(pod -> {
                        needed.add(pod.ref());
                        needed.addAll(Manifests.neededFor(pod, cache.volumeClaims()));
                    });
            cache.pods().stream()
                    .map(PodInfo::facts)
                    .filter(pod -> pod.bound() && pod.spec().repels())
                    .limit(MOST_PODS_READ)
                    .forEach(pod -> needed.add(pod.ref()));
        }
        Map<ObjectRef, JsonNode> manifests = new ConcurrentHashMap<>();
        CompletableFuture<?> all = CompletableFuture.completedFuture(true);
        for (ObjectRef object : needed) {
            all = all.thenComposeAsync(
                    earlier -> parts.cluster()
                            .get(object)
                            .handle((read, failure) -> failure == null && manifests.put(object, read) == null),
                    loop);
        }
        return all.thenApply(done -> manifests);
    }

    private record MovesFor(PodInfo waiting, MovePlan plan) {}

    /** A run is one record on one node, so all its moves must be off the node that gets the room. */
    private Optional<MovesFor> search(List<PodInfo> waiting, Map<ObjectRef, JsonNode> manifests) {
        for (PodInfo pod : waiting) {
            if (manifests.containsKey(pod.facts().ref())) {
                MovePlan plan = new MoveSearch(
                                parts.evaluator(),
                                object -> Optional.ofNullable(manifests.get(object)),
                                other -> whyExcluded(other, pod))
                        .makeRoomFor(pod, options.defragMaxMoves());
                if (plan.runs().size() == 1 && plan.moves().get(0).from().equals(plan.roomOn())) {
                    return Optional.of(new MovesFor(pod, plan));
                }
            }
        }
        return Optional.empty();
    }

    private static Optional<StayReason> whyExcluded(PodFacts pod, PodInfo waiting) {
        if (MoveConsent.of(pod) != MoveConsent.GIVEN) {
            return Optional.of(StayReason.NOT_SELECTED);
        }
        return pod.spec().schedulerName().equals(waiting.facts().spec().schedulerName())
                ? Optional.empty()
                : Optional.of(StayReason.OTHER_SCHEDULER);
    }

    private CompletableFuture<Boolean> record(MovesFor moves) {
        NodeView node = cache.view(moves.plan().roomOn());
        if (node == null || RoomPlan.of(node.facts()).isPresent() || !steps.mayStartAutomaticMoves("", loop.now())) {
            return CompletableFuture.completedFuture(false);
        }
        List<RoomPlan.Victim> victims = moves.plan().moves().stream()
                .map(move -> move.victim(cache.pods().stream().map(PodInfo::facts)))
                .toList();
        RoomPlan plan = RoomPlan.moves(
                node.facts(),
                RoomPlan.PlanCause.AUTOMATIC_DEFRAG,
                moves.waiting().facts(),
                victims,
                loop.now());
        return parts.cluster()
                .patch(node.facts().patch().annotate(Map.of(RoomPlan.KEY, plan.text())))
                .thenApply(written -> true);
    }
}
