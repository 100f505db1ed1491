package io.gpuberth.scheduler.bind;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Limits;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs this replica's binds on the loop, and wakes each when the watch shows something that concerns it. */
public final class Binder implements ClusterCache.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Binder.class);
    /** For what no event announces: deadlines, an earlier bind's time running out, the end of a list. */
    private static final Duration TICK = Duration.ofMillis(100);

    /** For the writes of binds that were cut short to land and show in the watch, so that they can be undone. */
    private static final Duration LAST_WRITES = Duration.ofSeconds(1);

    private final EventLoop loop;
    private final ClusterCache cache;
    private final BindAttempt.Shared shared;
    private final Duration timeAllowed;
    private final Set<BindAttempt> attempts = new LinkedHashSet<>();
    private final Map<String, Set<BindAttempt>> byNode = new HashMap<>();
    private final Map<String, BindAttempt> newestByUid = new HashMap<>();
    private final AtomicInteger inFlight = new AtomicInteger();
    private final ExpectedBinds expectedBinds = new ExpectedBinds();
    private final CompletableFuture<Boolean> drained = new CompletableFuture<>();
    private long begun;
    private boolean ticking;
    private boolean draining;
    private boolean cutShort;

    public Binder(
            Cluster cluster,
            EventLoop loop,
            ClusterCache cache,
            NodeEvaluator evaluator,
            Telemetry telemetry,
            RandomGenerator random,
            Duration schedulerTimeout) {
        this.loop = loop;
        this.cache = cache;
        this.shared = new BindAttempt.Shared(
                cluster,
                loop,
                cache,
                evaluator,
                new IntentQueue(cluster, loop, cache, telemetry, this::isOurs),
                new ApiRequestQueue(loop),
                telemetry,
                random);
        // Time to withdraw the intent, and for the answer to reach the scheduler.
        this.timeAllowed = schedulerTimeout.minus(IntentWithdrawal.PATIENCE).minusSeconds(1);
        cache.listen(this);
    }

    /** Safe on any thread. */
    public CompletableFuture<BindResult> bind(BindRequest request) {
        if (inFlight.incrementAndGet() > Limits.BINDS_IN_FLIGHT) {
            inFlight.decrementAndGet();
            return CompletableFuture.completedFuture(
                    BindResult.failed("over the limit of " + Limits.BINDS_IN_FLIGHT + " binds in flight"));
        }
        CompletableFuture<BindResult> answer = new CompletableFuture<>();
        long began = loop.nanos();
        loop.execute(() -> begin(request, began, answer));
        return answer;
    }

    public ExpectedBinds expectedBinds() {
        return expectedBinds;
    }

    public int inFlight() {
        return inFlight.get();
    }

    /** Takes no more binds, and withdraws those that have not ended after the grace. Safe on any thread. */
    public CompletableFuture<?> drain(Duration grace) {
        loop.execute(() -> {
            draining = true;
            checkDrained();
            loop.schedule(grace, () -> {
                cutShort = !attempts.isEmpty();
                List.copyOf(attempts).forEach(attempt -> attempt.fail("this replica is shutting down"));
            });
        });
        return drained;
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (after != null && (after.facts().bound() || Intent.of(after.facts()).isPresent())) {
            expectedBinds.arrived(after.uid());
        }
        if (attempts.isEmpty()) {
            return;
        }
        Set<BindAttempt> concerned = new LinkedHashSet<>();
        addConcerned(before, concerned);
        addConcerned(after, concerned);
        concerned.forEach(BindAttempt::wake);
    }

    private void addConcerned(@Nullable PodInfo pod, Set<BindAttempt> concerned) {
        if (pod == null) {
            return;
        }
        concerned.addAll(byNode.getOrDefault(pod.facts().node(), Set.of()));
        Intent.of(pod.facts()).ifPresent(intent -> concerned.addAll(byNode.getOrDefault(intent.node(), Set.of())));
        if (cache.quotas().limits(pod)) {
            attempts.stream()
                    .filter(BindAttempt::waitsForQuota)
                    .filter(attempt -> attempt.request()
                            .pod()
                            .namespace()
                            .equals(pod.facts().namespace()))
                    .forEach(concerned::add);
        }
    }

    private void begin(BindRequest request, long began, CompletableFuture<BindResult> answer) {
        BindAttempt attempt =
                new BindAttempt(shared, request, ++begun, began, timeAllowed.toNanos(), new BindAttempt.Owner() {
                    @Override
                    public void queued(BindAttempt queued, PodInfo pod) {
                        newestByUid.put(request.uid(), queued);
                        cache.setOwnBind(pod, request.node());
                        expectedBinds.arrived(request.uid());
                    }

                    @Override
                    public void ended(BindAttempt ended, @Nullable PodInfo pod, BindResult result) {
                        attempts.remove(ended);
                        byNode.computeIfPresent(
                                request.node(),
                                (node, others) -> others.remove(ended) && others.isEmpty() ? null : others);
                        if (newestByUid.remove(request.uid(), ended) && pod != null) {
                            cache.setOwnBind(pod, null);
                        }
                        expectedBinds.arrived(request.uid());
                        log(ended, began, result);
                        inFlight.decrementAndGet();
                        answer.complete(result);
                        checkDrained();
                    }
                });
        attempts.add(attempt);
        byNode.computeIfAbsent(request.node(), node -> new LinkedHashSet<>()).add(attempt);
        keepTicking();
        Optional<String> unready = draining
                ? Optional.of("this replica is shutting down")
                : cache.watches().unready();
        unready.ifPresentOrElse(attempt::fail, attempt::start);
    }

    private boolean isOurs(PodInfo pod) {
        BindAttempt attempt = newestByUid.get(pod.uid());
        return attempt != null && attempt.wrote(pod.facts());
    }

    private void keepTicking() {
        if (!ticking && !attempts.isEmpty()) {
            ticking = true;
            loop.schedule(TICK, () -> {
                ticking = false;
                keepTicking();
                List.copyOf(attempts).forEach(BindAttempt::wake);
            });
        }
    }

    private void checkDrained() {
        if (draining && attempts.isEmpty()) {
            loop.schedule(cutShort ? LAST_WRITES : Duration.ZERO, () -> drained.complete(true));
        }
    }

    private void log(BindAttempt attempt, long began, BindResult result) {
        (result.bound() ? LOG.atInfo() : LOG.atWarn())
                .addKeyValue("pod", attempt.request().pod().key())
                .addKeyValue("node", attempt.request().node())
                .addKeyValue(
                        result.bound() ? "devices" : "error", result.bound() ? attempt.devices() : result.message())
                .addKeyValue("ms", loop.since(began).toMillis())
                .log(result.bound() ? "Bound" : "Not bound");
    }
}
