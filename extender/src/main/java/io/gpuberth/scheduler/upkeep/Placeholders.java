package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the placeholders in the cluster match those that are wanted. On the loop only. */
final class Placeholders implements ClusterCache.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Placeholders.class);
    private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofSeconds(30);

    private final Cluster cluster;
    private final EventLoop loop;
    private final String namespace;
    private final Map<ObjectRef, PodFacts> existing = new HashMap<>();

    /** When the API server last refused a write to each. */
    private final Map<ObjectRef, Long> refusedAt = new HashMap<>();

    private String lastWarning = "";

    Placeholders(Cluster cluster, EventLoop loop, String namespace) {
        this.cluster = cluster;
        this.loop = loop;
        this.namespace = namespace;
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (before != null && isPlaceholder(before.facts())) {
            existing.remove(before.facts().ref());
        }
        if (after != null && isPlaceholder(after.facts()) && !after.facts().deleting()) {
            existing.put(after.facts().ref(), after.facts());
        }
    }

    private boolean isPlaceholder(PodFacts pod) {
        return pod.namespace().equals(namespace) && pod.labels().containsKey(Placeholder.LABEL);
    }

    /** Whether an autoscaler can see it. */
    boolean isRequested(Placeholder placeholder) {
        PodFacts pod = existing.get(placeholder.ref());
        return pod != null && !pod.unschedulable().isEmpty();
    }

    /**
     * Deletes before it creates, so that no autoscaler sees too many. Completes with whether the surplus is gone.
     *
     * @param confirmed only these may be created
     */
    CompletableFuture<Boolean> keep(List<Placeholder> wanted, Set<ObjectRef> confirmed) {
        refusedAt.values().removeIf(at -> loop.since(at).compareTo(PAUSE_AFTER_REFUSAL) > 0);
        Set<ObjectRef> names = wanted.stream().map(Placeholder::ref).collect(Collectors.toSet());
        List<PodFacts> surplus = existing.values().stream()
                .filter(pod -> !names.contains(pod.ref()) || pod.bound())
                .toList();
        List<Placeholder> missing = wanted.stream()
                .filter(each -> confirmed.contains(each.ref()) && !isRequested(each))
                .toList();
        return inTurn(surplus, PodFacts::ref, pod -> cluster.delete(pod.ref(), pod.uid()))
                .thenComposeAsync(
                        gone -> gone
                                ? inTurn(missing, Placeholder::ref, this::request)
                                        .thenApply(made -> true)
                                : CompletableFuture.completedFuture(false),
                        loop);
    }

    private CompletableFuture<?> request(Placeholder placeholder) {
        CompletableFuture<?> created = existing.containsKey(placeholder.ref())
                ? CompletableFuture.completedFuture(true)
                : cluster.create(placeholder.ref(), placeholder.manifest());
        return created.thenComposeAsync(
                unused -> cluster.patchStatus(placeholder.ref(), Placeholder.unschedulable(loop.now())), loop);
    }

    /** One at a time, which leaves the connections to binds. A write that fails holds up no other. */
    private <T> CompletableFuture<Boolean> inTurn(
            List<T> items, Function<T, ObjectRef> ref, Function<T, CompletableFuture<?>> write) {
        CompletableFuture<Boolean> done = CompletableFuture.completedFuture(true);
        for (T item : items) {
            ObjectRef target = ref.apply(item);
            done = done.thenComposeAsync(
                    earlier -> refusedAt.containsKey(target)
                            ? CompletableFuture.completedFuture(false)
                            : write.apply(item)
                                    .handleAsync(
                                            (unused, failure) ->
                                                    (failure == null || isHarmless(target, ApiException.of(failure)))
                                                            && earlier,
                                            loop),
                    loop);
        }
        return done;
    }

    /** It is, if another replica was quicker. */
    private boolean isHarmless(ObjectRef target, ApiException failure) {
        boolean namespaceMissing =
                failure.isNotFound() && failure.getMessage().contains("namespaces \"" + namespace + "\"");
        if (failure.isConflict() || (failure.isNotFound() && !namespaceMissing)) {
            return true;
        }
        if (!failure.isRetryable()) {
            refusedAt.put(target, loop.nanos());
        }
        String warning = failure.getMessage().replace(target.name(), "...");
        if (!warning.equals(lastWarning)) {
            lastWarning = warning;
            LOG.warn("Cannot write the placeholder {}, and will try again: {}", target, failure.getMessage());
        }
        return false;
    }
}
