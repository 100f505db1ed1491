package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Evicts the victims of one plan, and first finds out whether that would work.
 *
 * @param holder the pod or node that carries the plan
 * @param refusedVictims is told the UID of each pod whose eviction the API server refuses
 */
record PlanEvictor(UpkeepParts parts, RoomPlan plan, ObjectRef holder, Consumer<String> refusedVictims) {
    private static final Logger LOG = LoggerFactory.getLogger(PlanEvictor.class);

    /** Tries every eviction dry, so that one victim is not lost for a plan that another's budget would stop. */
    CompletableFuture<Optional<PlanStep.BlockedStep>> obstacle(List<PodInfo> victims) {
        CompletableFuture<Optional<PlanStep.BlockedStep>> found = CompletableFuture.completedFuture(Optional.empty());
        for (PodInfo victim : victims) {
            found = found.thenComposeAsync(
                    earlier -> earlier.isPresent() ? CompletableFuture.completedFuture(earlier) : dryRun(victim),
                    parts.loop());
        }
        return found.thenComposeAsync(
                earlier -> earlier.isPresent() || plan.cause() == RoomPlan.PlanCause.PREEMPTION
                        ? CompletableFuture.completedFuture(earlier)
                        : targetRefuses(victims.get(0)),
                parts.loop());
    }

    private CompletableFuture<Optional<PlanStep.BlockedStep>> dryRun(PodInfo victim) {
        ObjectRef ref = victim.facts().ref();
        // A budget that holds up a move mostly waits for the last replacement to be ready.
        Duration forBudget = plan.cause() == RoomPlan.PlanCause.PREEMPTION ? PlanStep.BRIEFLY : PlanStep.PATIENTLY;
        return parts.cluster()
                .evict(ref, victim.uid(), true)
                .handleAsync(
                        (allowed, failure) -> {
                            ApiException refusal = failure == null ? null : ApiException.of(failure);
                            if (refusal == null && allowed) {
                                return Optional.empty();
                            }
                            if (refusal == null || !refusal.isRetryable()) {
                                refusedVictims.accept(victim.uid());
                            }
                            return Optional.of(
                                    refusal == null
                                            ? new PlanStep.BlockedStep("a disruption budget protects " + ref, forBudget)
                                            : new PlanStep.BlockedStep(
                                                    ref + " cannot be evicted (" + refusal.getMessage() + ")",
                                                    refusal.isRetryable() ? PlanStep.PATIENTLY : Duration.ZERO));
                        },
                        parts.loop());
    }

    /** The cache keeps no tolerations or selectors, and the node may have been cordoned since the plan was made. */
    private CompletableFuture<Optional<PlanStep.BlockedStep>> targetRefuses(PodInfo victim) {
        return parts.cluster()
                .get(victim.facts().ref())
                .thenApplyAsync(
                        manifest -> plan.victims().stream()
                                .filter(each -> each.pod().uid().equals(victim.uid()))
                                .flatMap(each -> Stream.ofNullable(each.replacement()))
                                .flatMap(replacement ->
                                        Stream.ofNullable(parts.cache().view(replacement.node())))
                                .filter(target -> !new NodeMatcher(manifest.path("spec")).matches(target.facts()))
                                .findFirst()
                                .map(target -> PlanStep.mayNotRun(victim.facts().ref(), target)),
                        parts.loop());
    }

    /** The Events go first, since a crash after the eviction would leave nobody to record them. */
    CompletableFuture<?> evict(PodInfo victim) {
        CompletableFuture<?>[] events = PlanEvents.evicting(plan, List.of(victim)).stream()
                .map(event -> PlanEvents.record(parts.cluster(), event))
                .toArray(CompletableFuture[]::new);
        return CompletableFuture.allOf(events)
                .thenCompose(told -> parts.cluster().evict(victim.facts().ref(), victim.uid(), false))
                .thenAccept(evicted -> {
                    if (evicted) {
                        parts.telemetry().evicted(plan.cause());
                        LOG.atInfo()
                                .addKeyValue("pod", victim.facts().ref().key())
                                .addKeyValue("cause", plan.cause().label())
                                .addKeyValue("for", holder)
                                .log("Evicted");
                    }
                });
    }
}
