package io.gpuberth.upkeep;

import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.Loop;
import io.gpuberth.cluster.Patch;
import io.gpuberth.cluster.Ref;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.Judge;
import io.gpuberth.inventory.NodeSlot;
import io.gpuberth.inventory.Quotas;
import io.gpuberth.inventory.Telemetry;
import io.gpuberth.vendor.Intent;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Messages;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Has the scheduler try a refused pod again when it comes to fit.
 *
 * <p>The scheduler does not see what frees a device (a ConfigMap, a withdrawn intent), or sees it before Berth does,
 * and would then leave the pod for 5 minutes. A change to one of the pod's annotations wakes it.
 */
public final class Waker implements Inventory.Listener {
    public static final String TOUCH = "gpuberth.io/woken";

    private static final Duration TICK = Duration.ofMillis(250);
    /** The scheduler's own retry often comes first, and then no write is needed. */
    private static final Duration HEAD_START = Duration.ofMillis(500);

    private static final int NODES_PER_TURN = 500;
    private static final Duration BETWEEN_TURNS = Duration.ofMillis(2);

    private static final class Refused {
        final Ref pod;
        /** The nodes that refused it. Any that appear after {@code at} count too. */
        final BitSet nodes;

        final long at;
        long checkedAt;
        Quotas.Headroom headroom;

        Refused(Ref pod, BitSet nodes, Quotas.Headroom headroom, long at) {
            this.headroom = headroom;
            this.pod = pod;
            this.nodes = nodes;
            this.at = at;
            this.checkedAt = at;
        }

        boolean concerns(NodeSlot slot) {
            return nodes.get(slot.index()) || slot.createdAt() > at;
        }
    }

    private final Cluster cluster;
    private final Loop loop;
    private final Inventory inventory;
    private final Judge judge;
    private final Chores chores;
    private final Telemetry telemetry;
    private final Map<String, Refused> byUid = new LinkedHashMap<>();
    private boolean checking;

    public Waker(Cluster cluster, Loop loop, Inventory inventory, Judge judge, Chores chores, Telemetry telemetry) {
        this.cluster = cluster;
        this.loop = loop;
        this.inventory = inventory;
        this.judge = judge;
        this.chores = chores;
        this.telemetry = telemetry;
        loop.every(TICK, this::check);
    }

    /** Filter passed no node, judging from views no older than this revision. Safe on any thread. */
    public void refused(KnownPod pod, BitSet nodes, Quotas.Headroom headroom, long revision) {
        loop.execute(() -> {
            // A pod that the watch has yet to show is taken up from its condition, as another replica's is.
            if (inventory.pod(pod.facts().ref(), pod.uid()) != null) {
                byUid.put(pod.uid(), new Refused(pod.facts().ref(), nodes, headroom, revision));
            }
        });
    }

    @Override
    public void podChanged(@Nullable KnownPod before, @Nullable KnownPod after) {
        if (before != null
                && (after == null || after.facts().bound() || !after.uid().equals(before.uid()))) {
            byUid.remove(before.uid());
        }
        // Whichever replica refused it may be gone, and which nodes it was offered is unknown: any will do.
        if (after != null
                && !after.facts().bound()
                && after.facts().unschedulable().contains(Messages.SIGNATURE)) {
            byUid.computeIfAbsent(
                    after.uid(), uid -> new Refused(after.facts().ref(), new BitSet(), Quotas.Headroom.UNLIMITED, 0));
        }
    }

    private void check() {
        long revision = inventory.revision();
        long oldest = byUid.values().stream()
                .mapToLong(refused -> refused.checkedAt)
                .min()
                .orElse(revision);
        if (checking || oldest == revision || !inventory.settled()) {
            return;
        }
        List<NodeSlot> changed = inventory.slots().stream()
                .filter(slot -> slot.changedAt() > oldest)
                .toList();
        checkSome(new ArrayDeque<>(new LinkedHashMap<>(byUid).entrySet()), changed, revision);
    }

    /** A little at a time, so that however many pods wait, binds get the loop in between. */
    private void checkSome(Queue<Map.Entry<String, Refused>> due, List<NodeSlot> changed, long revision) {
        int work = 0;
        while (work < NODES_PER_TURN && !due.isEmpty()) {
            Map.Entry<String, Refused> next = due.remove();
            work += 1
                    + (next.getValue().checkedAt >= revision
                            ? 0
                            : check(next.getKey(), next.getValue(), changed, revision));
        }
        checking = !due.isEmpty();
        if (checking) {
            loop.schedule(BETWEEN_TURNS, () -> checkSome(due, changed, revision));
        }
    }

    /** Returns how many nodes it looked at. */
    private int check(String uid, Refused refused, List<NodeSlot> changed, long revision) {
        refused.checkedAt = revision;
        KnownPod pod = inventory.pod(refused.pod, uid);
        if (pod == null) {
            return 0;
        }
        Judge.Hearing hearing = judge.hear(pod);
        // Quota that is freed on one node makes room on all.
        boolean everywhere =
                hearing.headroom().exceeds(refused.headroom) && !refused.headroom.covers(pod.demand(), null);
        refused.headroom = hearing.headroom();
        if (hearing.overQuota()) {
            return 0;
        }
        Collection<NodeSlot> slots = everywhere ? inventory.slots() : changed;
        if (fitsAny(hearing, refused, slots)) {
            chores.add(refused, HEAD_START, () -> touch(uid, refused));
        }
        return slots.size();
    }

    private Optional<CompletableFuture<?>> touch(String uid, Refused refused) {
        KnownPod pod = inventory.pod(refused.pod, uid);
        if (pod == null || !refused.equals(byUid.get(uid))) {
            return Optional.empty();
        }
        // A write would fence its bind. If that fails, the scheduler tries again by itself.
        if (Intent.of(pod.facts()).isPresent()) {
            return Optional.of(CompletableFuture.completedFuture(false));
        }
        Judge.Hearing hearing = judge.hear(pod);
        refused.headroom = hearing.headroom();
        if (hearing.overQuota() || !fitsAny(hearing, refused, inventory.slots())) {
            return Optional.empty();
        }
        BitSet stillRefusing = new BitSet();
        inventory.slots().forEach(slot -> stillRefusing.set(slot.index(), !hearing.fits(slot)));
        Refused next = new Refused(refused.pod, stillRefusing, hearing.headroom(), inventory.revision());
        Patch touch = pod.facts()
                .patch()
                .at(pod.facts().version())
                .annotate(Map.of(TOUCH, loop.now().toString()));
        return Optional.of(cluster.patch(touch)
                .thenRunAsync(
                        () -> {
                            telemetry.repaired(Telemetry.Repair.WOKEN_POD);
                            byUid.replace(uid, refused, next);
                        },
                        loop));
    }

    private static boolean fitsAny(Judge.Hearing hearing, Refused refused, Collection<NodeSlot> slots) {
        return slots.stream().anyMatch(slot -> refused.concerns(slot) && hearing.fits(slot));
    }
}
