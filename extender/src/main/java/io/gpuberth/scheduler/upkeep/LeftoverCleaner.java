package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.Hook.FollowUpHook;
import io.gpuberth.device.NodeLock;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Telemetry;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Clears what a dead replica left behind, and makes the writes that a Binding cannot. */
public final class LeftoverCleaner implements ClusterCache.Listener {
    /** Nothing waits for a dead lock, since bind overwrites it. Another scheduler's bind gets this long to finish. */
    private static final Duration LOCK_GRACE = Duration.ofSeconds(5);

    private final Cluster cluster;
    private final ClusterCache cache;
    private final WorkQueue workQueue;
    private final Telemetry telemetry;
    private final Duration intentLifetime;

    public LeftoverCleaner(
            Cluster cluster, ClusterCache cache, WorkQueue workQueue, Telemetry telemetry, Duration intentLifetime) {
        this.cluster = cluster;
        this.cache = cache;
        this.workQueue = workQueue;
        this.telemetry = telemetry;
        this.intentLifetime = intentLifetime;
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (after == null) {
            return;
        }
        ObjectRef ref = after.facts().ref();
        String uid = after.uid();
        boolean bound = after.facts().bound();
        Intent.of(after.facts())
                .ifPresent(intent -> workQueue.add(
                        List.of(intent, bound), bound ? Duration.ZERO : intentLifetime, () -> expire(ref, intent)));
        if (followUp(after).isPresent() && !cache.isOutside(after.facts().node())) {
            workQueue.add(
                    List.of("follow-up", uid),
                    Duration.ZERO,
                    () -> Optional.ofNullable(cache.pod(ref, uid)).flatMap(this::writeFollowUp));
        }
    }

    @Override
    public void nodeChanged(NodeView node) {
        String name = node.name();
        for (NodeLock lock : cache.vendors().nodeLocks()) {
            if (node.facts().annotations().containsKey(lock.key())) {
                List<String> seen = state(lock, node.facts());
                workQueue.add(
                        seen,
                        LOCK_GRACE,
                        () -> Optional.ofNullable(cache.view(name))
                                .map(NodeView::facts)
                                .filter(now -> state(lock, now).equals(seen)
                                        && now.annotations().containsKey(lock.key()))
                                .map(now -> removeIfDead(lock, now)));
            }
        }
        if (!node.annotationsToWrite().isEmpty()) {
            workQueue.add(
                    List.of("annotations", name),
                    Duration.ZERO,
                    () -> Optional.ofNullable(cache.view(name))
                            .filter(now -> !now.annotationsToWrite().isEmpty())
                            .map(this::writeAnnotations));
        }
    }

    private Optional<CompletableFuture<?>> expire(ObjectRef ref, Intent intent) {
        return Optional.ofNullable(cache.pod(ref, intent.uid()))
                .map(PodInfo::facts)
                .filter(pod -> Intent.of(pod).equals(Optional.of(intent)))
                .map(pod -> repair(Intent.removal(pod), Telemetry.Repair.EXPIRED_INTENT));
    }

    /** While the pod's node is not known, neither is whose pod it is, so the job only stays open. */
    private Optional<CompletableFuture<?>> writeFollowUp(PodInfo pod) {
        return followUp(pod)
                .filter(patch -> !cache.isOutside(pod.facts().node()))
                .map(patch ->
                        cache.serves(pod.facts()) ? cluster.patch(patch) : CompletableFuture.completedFuture(false));
    }

    private Optional<MetadataPatch> followUp(PodInfo pod) {
        if (!pod.facts().bound()) {
            return Optional.empty();
        }
        return pod.demand().needs().stream()
                .flatMap(need -> cache.vendors().of(need.resource()).hook(FollowUpHook.class).stream())
                .map(hook -> hook.followUp(pod.facts()))
                .filter(patch -> !patch.isEmpty())
                .findFirst();
    }

    /**
     * The pod watch may be behind the node watch, so the pod is read afresh. A bind that begins after that read writes
     * the lock again, which the guard on the Node's version catches.
     */
    private CompletableFuture<?> removeIfDead(NodeLock lock, NodeFacts node) {
        MetadataPatch removal = node.patch().remove(Set.of(lock.key(), NodeLock.NONCE));
        Optional<ObjectRef> holder = lock.holder(node).map(NodeLock.LockHolder::pod);
        if (holder.isEmpty()) {
            return repair(removal, Telemetry.Repair.DEAD_LOCK);
        }
        PodInfo seen = cache.pod(holder.get());
        if (seen != null && NodeLock.neededBy(seen.facts(), node.name())) {
            return CompletableFuture.completedFuture(false);
        }
        return cluster.get(holder.get())
                .handle((pod, failure) -> {
                    if (failure != null && !ApiException.of(failure).isNotFound()) {
                        throw ApiException.of(failure);
                    }
                    return failure == null
                            && NodeLock.neededBy(cache.vendors().facts().podAsStored(pod), node.name());
                })
                .thenCompose(needed -> needed
                        ? CompletableFuture.completedFuture(false)
                        : repair(removal, Telemetry.Repair.DEAD_LOCK));
    }

    private CompletableFuture<?> writeAnnotations(NodeView node) {
        Map<String, String> kept = new HashMap<>(node.annotationsToWrite());
        kept.values().removeIf(String::isEmpty);
        Set<String> dropped = new HashSet<>(node.annotationsToWrite().keySet());
        dropped.removeAll(kept.keySet());
        return cluster.patch(node.facts().patch().annotate(kept).remove(dropped));
    }

    private CompletableFuture<Boolean> repair(MetadataPatch patch, Telemetry.Repair kind) {
        return cluster.patch(patch).thenApply(patched -> {
            telemetry.repaired(kind);
            return true;
        });
    }

    private static List<String> state(NodeLock lock, NodeFacts node) {
        return List.of("lock", node.name(), node.annotation(lock.key()), node.annotation(NodeLock.NONCE));
    }
}
