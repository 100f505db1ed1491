package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Telemetry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out every {@link RoomPlan} that the watches show, whoever wrote it. All replicas do, and each step is safe to
 * take twice, so a crash loses nothing. On the loop only.
 *
 * <pre>
 *   recorded --checked afresh, dry run--> evicted --victims gone, pods bound--> removed
 *       '------------- blocked for too long -------'--------------------------> abandoned, with an Event
 * </pre>
 */
public final class RoomPlanExecutor implements ClusterCache.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(RoomPlanExecutor.class);
    /** For every replica to see the plan and keep its room, and for a rival plan to show. */
    private static final Duration SETTLE = Duration.ofSeconds(1);

    /** The pod or node that carries a plan, as last seen, and the plan's next step. */
    private record PlanState(MetadataPatch holder, PlanStep step) {}

    private final class PlanRun {
        final RoomPlan plan;
        final ObjectRef holder;
        final PlanEvictor evictor;
        /** The waiting pod's, once read. */
        @Nullable
        NodeMatcher usableNodes;

        String blockedBy = "";
        long blockedSince;

        PlanRun(RoomPlan plan, ObjectRef holder) {
            this.plan = plan;
            this.holder = holder;
            this.evictor = new PlanEvictor(parts, plan, holder, refusedVictims);
        }

        Optional<CompletableFuture<?>> start() {
            return state().map(this::takeIfNodeIsUsable);
        }

        /** The node may have been cordoned or tainted since the plan was made. A move that has begun is seen through. */
        CompletableFuture<?> takeIfNodeIsUsable(PlanState state) {
            RoomPlan.PodIdentity waiting = plan.waiting();
            NodeView node = cache.view(plan.node());
            boolean matters = plan.cause() == RoomPlan.PlanCause.PREEMPTION
                    ? plan.approved() && !(state.step() instanceof PlanStep.EndStep)
                    : state.step() instanceof PlanStep.EvictStep;
            if (waiting == null || node == null || !matters) {
                return take(state);
            }
            if (usableNodes == null) {
                return cluster.get(waiting.ref())
                        .thenComposeAsync(
                                manifest -> {
                                    usableNodes = new NodeMatcher(manifest.path("spec"));
                                    return start().orElse(CompletableFuture.completedFuture(false));
                                },
                                loop);
            }
            return usableNodes.matches(node.facts())
                    ? take(state)
                    : blocked(state.holder(), PlanStep.mayNotRun(waiting.ref(), node));
        }

        /** Empty once the plan is gone. */
        Optional<PlanState> state() {
            if (plan.cause() == RoomPlan.PlanCause.PREEMPTION) {
                return Optional.ofNullable(cache.pod(holder, plan.uid()))
                        .filter(pod -> RoomPlan.of(pod.facts()).equals(Optional.of(plan)))
                        .map(pod -> new PlanState(
                                pod.facts().patch().at(pod.facts().version()), preemptions.next(plan, pod)));
            }
            return Optional.ofNullable(cache.view(plan.node()))
                    .filter(node -> RoomPlan.of(node.facts()).equals(Optional.of(plan)))
                    .map(node -> new PlanState(node.facts().patch(), moves.next(plan, node, loop.now())));
        }

        CompletableFuture<?> take(PlanState state) {
            if (state.step() instanceof PlanStep.BlockedStep blocked) {
                return blocked(state.holder(), blocked);
            }
            if (state.step() instanceof PlanStep.EvictStep evict) {
                return evictor.obstacle(evict.victims())
                        .thenComposeAsync(
                                obstacle -> obstacle.isPresent()
                                        ? blocked(state.holder(), obstacle.get())
                                        : evictIfCurrent(evict),
                                loop);
            }
            blockedBy = "";
            if (state.step() instanceof PlanStep.ApproveStep) {
                String approved = plan.approve(state.holder().version()).text();
                return cluster.patch(state.holder()
                        .annotate(
                                plan.cause() == RoomPlan.PlanCause.PREEMPTION
                                        ? Map.of(RoomPlan.KEY, approved)
                                        : Map.of(
                                                RoomPlan.KEY,
                                                approved,
                                                MoveSteps.LAST_AUTOMATIC,
                                                loop.now().toString())));
            }
            return state.step() instanceof PlanStep.EndStep
                    ? cluster.patch(state.holder().remove(Set.of(RoomPlan.KEY)))
                    : CompletableFuture.completedFuture(false);
        }

        CompletableFuture<Boolean> blocked(MetadataPatch holder, PlanStep.BlockedStep step) {
            if (!step.reason().equals(blockedBy)) {
                blockedBy = step.reason();
                blockedSince = loop.nanos();
            }
            if (loop.since(blockedSince).compareTo(step.patience()) < 0) {
                return CompletableFuture.completedFuture(false);
            }
            return PlanEvents.record(cluster, PlanEvents.abandoned(plan, this.holder, step.reason()))
                    .thenCompose(told -> cluster.patch(holder.remove(Set.of(RoomPlan.KEY))))
                    .thenApply(removed -> {
                        telemetry.abandoned(plan.cause());
                        LOG.atWarn()
                                .addKeyValue("object", this.holder)
                                .addKeyValue("reason", step.reason())
                                .log("Abandoned a plan");
                        return true;
                    });
        }

        /** A view that lags may show a plan that has ended, so the object that carries it is read last. */
        CompletableFuture<Boolean> evictIfCurrent(PlanStep.EvictStep step) {
            return cluster.get(holder)
                    .thenComposeAsync(
                            fresh -> {
                                List<PodInfo> victims = cache.settled()
                                        ? state().filter(now -> now.holder().version() == ObjectRef.version(fresh))
                                                .map(PlanState::step)
                                                .filter(step::equals)
                                                .map(same -> step.victims())
                                                .orElse(List.of())
                                        : List.of();
                                return CompletableFuture.allOf(victims.stream()
                                                .map(evictor::evict)
                                                .toArray(CompletableFuture[]::new))
                                        .thenApply(done -> true);
                            },
                            loop);
        }
    }

    private final UpkeepParts parts;
    private final Cluster cluster;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final WorkQueue workQueue;
    private final Telemetry telemetry;
    private final RandomGenerator random;
    private final PreemptionSteps preemptions;
    private final MoveSteps moves;
    private final Consumer<String> refusedVictims;

    /** @param refusedVictims is told the UID of each pod whose eviction the API server refuses */
    public RoomPlanExecutor(
            UpkeepParts parts, RoomOptions options, RandomGenerator random, Consumer<String> refusedVictims) {
        this.parts = parts;
        this.cluster = parts.cluster();
        this.loop = parts.loop();
        this.cache = parts.cache();
        this.workQueue = parts.workQueue();
        this.telemetry = parts.telemetry();
        this.random = random;
        this.preemptions = new PreemptionSteps(cache, parts.evaluator(), options.preemption());
        this.moves = new MoveSteps(cache, options);
        this.refusedVictims = refusedVictims;
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (after != null && cache.serves(after.facts())) {
            RoomPlan.of(after.facts())
                    .ifPresent(plan -> follow(plan, after.facts().ref()));
        }
    }

    @Override
    public void nodeChanged(NodeView node) {
        RoomPlan.of(node.facts()).ifPresent(plan -> follow(plan, node.facts().ref()));
    }

    /** Replicas start at different moments, so that one mostly finds the work done. */
    private void follow(RoomPlan plan, ObjectRef holder) {
        boolean awaitsTurn = plan.cause() == RoomPlan.PlanCause.PREEMPTION && !plan.approved();
        workQueue.add(
                plan,
                awaitsTurn ? Duration.ZERO : SETTLE.plusMillis(random.nextLong(SETTLE.toMillis())),
                new PlanRun(plan, holder)::start);
    }
}
