package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.Hook.AdmissionTimeHook;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes {@link PodFacts#FINALIZER} off a pod that no longer needs it, whichever replica added it.
 *
 * <p>The finalizer keeps a pod in the API server while it is handed to a plugin. The kubelet calls the plugin even for a
 * pod that has just been deleted, and a plugin that does not find that pod serves it the next one's devices.
 */
public final class FinalizerRemover implements ClusterCache.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(FinalizerRemover.class);

    private static final Duration LONGEST_WAIT_ON_STOP = Duration.ofSeconds(10);
    private static final Duration WRITES_ON_STOP = Duration.ofSeconds(3);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);

    /** A kubelet outlives its Node object, and registers again when it restarts. */
    private static final Duration NODE_GONE_FOR = Duration.ofSeconds(5);

    /** What this replica has seen since a pod in its hand-off was deleted. */
    private final class Deletion {
        final long since = loop.nanos();

        @Nullable
        Long nodeGoneSince;

        boolean nodeStaysGone(boolean gone) {
            long from = nodeGoneSince == null ? loop.nanos() : nodeGoneSince;
            nodeGoneSince = gone ? from : null;
            return gone && loop.since(from).compareTo(NODE_GONE_FOR) >= 0;
        }
    }

    private final Cluster cluster;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final WorkQueue workQueue;

    public FinalizerRemover(Cluster cluster, EventLoop loop, ClusterCache cache, WorkQueue workQueue) {
        this.cluster = cluster;
        this.loop = loop;
        this.cache = cache;
        this.workQueue = workQueue;
    }

    @Override
    public void finalizerSeen(PodFacts pod) {
        if (isDone(pod)) {
            workQueue.add(
                    List.of("finalizer", pod.uid()),
                    Duration.ZERO,
                    () -> current(pod).filter(FinalizerRemover::isDone).map(this::remove));
        } else if (pod.deleting()) {
            Deletion deletion = new Deletion();
            workQueue.add(
                    List.of("deleted in hand-off", pod.uid()),
                    Duration.ZERO,
                    () -> current(pod).map(now -> removeIfAbandoned(now, deletion)));
        }
    }

    /**
     * Leaves no finalizer behind, since no replica that knows it may follow this one. Hand-offs first get up to
     * {@code grace} to end. Safe on any thread.
     */
    public CompletableFuture<?> drain(Duration grace) {
        CompletableFuture<Boolean> drained = new CompletableFuture<>();
        Duration patience = grace.compareTo(LONGEST_WAIT_ON_STOP) < 0 ? grace : LONGEST_WAIT_ON_STOP;
        loop.execute(() -> {
            loop.schedule(patience.plus(WRITES_ON_STOP), () -> {
                if (drained.complete(false)) {
                    LOG.warn(
                            "Pods may still carry {}; another replica or berth release-pods removes it",
                            PodFacts.FINALIZER);
                }
            });
            drain(List.copyOf(cache.podsWithFinalizer().values()), loop.nanos() + patience.toNanos(), drained);
        });
        return drained;
    }

    private void drain(List<PodFacts> pods, long removeFrom, CompletableFuture<Boolean> drained) {
        List<PodFacts> left = pods.stream()
                .flatMap(pod -> current(pod).filter(now -> !boundSince(pod, now)).stream())
                .toList();
        if (left.isEmpty() || drained.isDone()) {
            drained.complete(true);
            return;
        }
        Runnable again = () -> loop.schedule(LOOK_AGAIN, () -> drain(left, removeFrom, drained));
        if (loop.nanos() - removeFrom < 0) {
            again.run();
        } else {
            loop.after(
                    CompletableFuture.allOf(left.stream().map(this::remove).toArray(CompletableFuture[]::new)),
                    removed -> drained.complete(true),
                    failure -> again.run());
        }
    }

    /** This replica binds no more, so another is alive, and will see to that pod. */
    private static boolean boundSince(PodFacts before, PodFacts now) {
        return !before.bound() && now.bound() && !isDone(now);
    }

    /** The kubelet has reported on it, or no bind of it is under way. */
    private static boolean isDone(PodFacts pod) {
        return pod.reported()
                || (!pod.bound() && (pod.deleting() || Intent.of(pod).isEmpty()));
    }

    /** The node watch may be behind the pod watch, so a node that seems to be gone is asked for. */
    private CompletableFuture<?> removeIfAbandoned(PodFacts pod, Deletion deletion) {
        NodeView view = cache.view(pod.node());
        if (loop.since(deletion.since).compareTo(longestHold(pod, view)) >= 0) {
            LOG.warn("The kubelet of node {} has not reported on the deleted {}; letting it go", pod.node(), pod.ref());
            return remove(pod);
        }
        if (view != null) {
            return CompletableFuture.completedFuture(deletion.nodeStaysGone(false));
        }
        return cluster.get(ObjectRef.node(pod.node()))
                .handle((node, failure) ->
                        failure != null && ApiException.of(failure).isNotFound())
                .thenComposeAsync(
                        gone -> deletion.nodeStaysGone(gone) ? remove(pod) : CompletableFuture.completedFuture(false),
                        loop);
    }

    private Duration longestHold(PodFacts pod, @Nullable NodeView node) {
        return Stream.ofNullable(node)
                .flatMap(view -> view.idle().pools().stream())
                .filter(pool -> pod.spec().requests().containsKey(pool.resource()))
                .map(pool -> cache.vendors()
                        .of(pool.resource())
                        .hook(AdmissionTimeHook.class)
                        .map(hook -> hook.longestAdmission(pool))
                        .orElse(AdmissionTimeHook.USUAL))
                .max(Comparator.naturalOrder())
                .orElse(AdmissionTimeHook.USUAL);
    }

    private CompletableFuture<Boolean> remove(PodFacts pod) {
        // A bind that is under way relies on the finalizer, so on an unbound pod this write also fences that bind.
        return cluster.patch(pod.bound() ? pod.patch().withoutFinalizer() : Intent.removal(pod))
                .thenApply(Objects::nonNull);
    }

    private Optional<PodFacts> current(PodFacts pod) {
        return Optional.ofNullable(cache.podsWithFinalizer().get(pod.ref().key()))
                .filter(now -> now.uid().equals(pod.uid()));
    }
}
