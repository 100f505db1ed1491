package io.gpuberth.upkeep;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.NodeFacts;
import io.gpuberth.cluster.Patch;
import io.gpuberth.cluster.Ref;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Telemetry;
import io.gpuberth.model.Need;
import io.gpuberth.vendor.Intent;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.NodeLock;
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
public final class Janitor implements Inventory.Listener {
    /** Nothing waits for a dead lock, since bind overwrites it. Another scheduler's bind gets this long to finish. */
    private static final Duration LOCK_GRACE = Duration.ofSeconds(5);

    private final Cluster cluster;
    private final Inventory inventory;
    private final Chores chores;
    private final Telemetry telemetry;
    private final Duration intentLifetime;

    public Janitor(Cluster cluster, Inventory inventory, Chores chores, Telemetry telemetry, Duration intentLifetime) {
        this.cluster = cluster;
        this.inventory = inventory;
        this.chores = chores;
        this.telemetry = telemetry;
        this.intentLifetime = intentLifetime;
    }

    @Override
    public void podChanged(@Nullable KnownPod before, @Nullable KnownPod after) {
        if (after == null) {
            return;
        }
        Ref ref = after.facts().ref();
        String uid = after.uid();
        boolean bound = after.facts().bound();
        Intent.of(after.facts())
                .ifPresent(intent -> chores.add(
                        List.of(intent, bound), bound ? Duration.ZERO : intentLifetime, () -> expire(ref, intent)));
        if (followUp(after).isPresent()) {
            chores.add(
                    List.of("follow-up", uid),
                    Duration.ZERO,
                    () -> Optional.ofNullable(inventory.pod(ref, uid))
                            .flatMap(this::followUp)
                            .map(cluster::patch));
        }
    }

    @Override
    public void nodeChanged(NodeView node) {
        String name = node.name();
        List<String> lock = lock(node.facts());
        if (node.facts().annotations().containsKey(NodeLock.KEY)) {
            chores.add(
                    lock,
                    LOCK_GRACE,
                    () -> Optional.ofNullable(inventory.view(name))
                            .map(NodeView::facts)
                            .filter(now ->
                                    lock(now).equals(lock) && now.annotations().containsKey(NodeLock.KEY))
                            .map(this::removeIfDead));
        }
        if (!node.notes().isEmpty()) {
            chores.add(
                    List.of("notes", name),
                    Duration.ZERO,
                    () -> Optional.ofNullable(inventory.view(name))
                            .filter(now -> !now.notes().isEmpty())
                            .map(this::writeNotes));
        }
    }

    private Optional<CompletableFuture<?>> expire(Ref ref, Intent intent) {
        return Optional.ofNullable(inventory.pod(ref, intent.uid()))
                .map(KnownPod::facts)
                .filter(pod -> Intent.of(pod).equals(Optional.of(intent)))
                .map(pod -> repair(Intent.removal(pod), Telemetry.Repair.EXPIRED_INTENT));
    }

    private Optional<Patch> followUp(KnownPod pod) {
        if (pod.facts().bound()) {
            for (Need need : pod.demand().needs()) {
                Patch patch = inventory.vendors().of(need.resource()).handOff().followUp(pod.facts());
                if (!patch.isEmpty()) {
                    return Optional.of(patch);
                }
            }
        }
        return Optional.empty();
    }

    /**
     * The pod watch may be behind the node watch, so the pod is read afresh. A bind that begins after that read writes
     * the lock again, which the guard on the Node's version catches.
     */
    private CompletableFuture<?> removeIfDead(NodeFacts node) {
        Patch removal = node.patch().remove(Set.of(NodeLock.KEY, NodeLock.NONCE));
        Optional<Ref> holder = NodeLock.holder(node);
        if (holder.isEmpty()) {
            return repair(removal, Telemetry.Repair.DEAD_LOCK);
        }
        KnownPod seen = inventory.pod(holder.get());
        if (seen != null && NodeLock.neededBy(seen.facts(), node.name())) {
            return CompletableFuture.completedFuture(false);
        }
        return cluster.get(holder.get())
                .handle((pod, failure) -> {
                    if (failure != null && !ApiException.of(failure).isNotFound()) {
                        throw ApiException.of(failure);
                    }
                    return failure == null
                            && NodeLock.neededBy(inventory.vendors().facts().podAsStored(pod), node.name());
                })
                .thenCompose(needed -> needed
                        ? CompletableFuture.completedFuture(false)
                        : repair(removal, Telemetry.Repair.DEAD_LOCK));
    }

    private CompletableFuture<?> writeNotes(NodeView node) {
        Map<String, String> kept = new HashMap<>(node.notes());
        kept.values().removeIf(String::isEmpty);
        Set<String> dropped = new HashSet<>(node.notes().keySet());
        dropped.removeAll(kept.keySet());
        return cluster.patch(node.facts().patch().annotate(kept).remove(dropped));
    }

    private CompletableFuture<Boolean> repair(Patch patch, Telemetry.Repair kind) {
        return cluster.patch(patch).thenApply(patched -> {
            telemetry.repaired(kind);
            return true;
        });
    }

    private static List<String> lock(NodeFacts node) {
        return List.of("lock", node.name(), node.annotation(NodeLock.KEY), node.annotation(NodeLock.NONCE));
    }
}
