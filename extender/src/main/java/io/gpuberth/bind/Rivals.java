package io.gpuberth.bind;

import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.Loop;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Telemetry;
import io.gpuberth.vendor.Intent;
import io.gpuberth.vendor.KnownPod;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The queue that the order of pod writes makes, and the fence for a bind that has stopped in it. On the loop only. */
final class Rivals implements Inventory.Listener {
    static final Duration FENCE_AFTER = Duration.ofSeconds(2);

    private static final Comparator<KnownPod> OLDEST_FIRST =
            Comparator.comparingLong(pod -> pod.facts().version());

    private final Cluster cluster;
    private final Loop loop;
    private final Inventory inventory;
    private final Telemetry telemetry;
    private final Predicate<KnownPod> ours;
    /** By UID: since when nothing has been in its way. Any write to the pod clears it. */
    private final Map<String, Long> freeToGoSince = new HashMap<>();

    /** As of the inventory's revision {@code turnsAt}, since every bind of a burst may ask at one event. */
    private final Map<String, Map<String, KnownPod>> turnsByNamespace = new HashMap<>();

    private long turnsAt;

    Rivals(Cluster cluster, Loop loop, Inventory inventory, Telemetry telemetry, Predicate<KnownPod> ours) {
        this.cluster = cluster;
        this.loop = loop;
        this.inventory = inventory;
        this.telemetry = telemetry;
        this.ours = ours;
        inventory.listen(this);
    }

    /** The oldest earlier intent for the same node. */
    Optional<KnownPod> onNode(KnownPod pod, String node) {
        return inventory.intents(node).stream()
                .filter(other -> other.facts().version() < pod.facts().version())
                .min(OLDEST_FIRST);
    }

    /** The oldest earlier intent under the pod's quota, unless that is sure to cover them all and the pod. */
    Optional<KnownPod> underQuota(KnownPod pod) {
        if (!inventory.quotas().meter(pod)) {
            return Optional.empty();
        }
        if (turnsAt != inventory.revision()) {
            turnsAt = inventory.revision();
            turnsByNamespace.clear();
        }
        return Optional.ofNullable(turnsByNamespace
                .computeIfAbsent(pod.facts().namespace(), this::turns)
                .get(pod.uid()));
    }

    private Map<String, KnownPod> turns(String namespace) {
        List<KnownPod> binds = inventory
                .intents()
                .filter(pod -> pod.facts().namespace().equals(namespace))
                .sorted(OLDEST_FIRST)
                .toList();
        return inventory
                .quotas()
                .turns(
                        namespace,
                        binds,
                        pod -> Optional.ofNullable(inventory.view(nodeOf(pod))).map(NodeView::idle));
    }

    private Optional<KnownPod> ahead(KnownPod pod) {
        return onNode(pod, nodeOf(pod)).or(() -> underQuota(pod));
    }

    private static String nodeOf(KnownPod pod) {
        return Intent.of(pod.facts()).orElseThrow().node();
    }

    /** Fences whoever this pod is in the end waiting for, if that one has had its turn and not used it. */
    void pressOn(KnownPod head) {
        // A bind of our own is alive, however slow the API server is, and presses on its own rivals.
        if (ours.test(head)) {
            freeToGoSince.remove(head.uid());
            return;
        }
        Optional<KnownPod> ahead = ahead(head);
        if (ahead.isPresent()) {
            pressOn(ahead.get());
        } else if (awaitsHandOff(head, nodeOf(head))) {
            freeToGoSince.remove(head.uid());
        } else if (loop.since(freeToGoSince.computeIfAbsent(head.uid(), uid -> loop.nanos()))
                        .compareTo(FENCE_AFTER)
                >= 0) {
            // After a conflict or a lost reply the watch shows what became of it; failing that, this comes round again.
            freeToGoSince.put(head.uid(), loop.nanos());
            loop.after(
                    cluster.patch(Intent.removal(head.facts())),
                    pod -> telemetry.repaired(Telemetry.Repair.FENCED_INTENT),
                    failure -> {});
        }
    }

    /** A stalled hand-off is no excuse: a bind that was alive would have given up. */
    private boolean awaitsHandOff(KnownPod pod, String node) {
        NodeView view = inventory.view(node);
        if (view == null) {
            return false;
        }
        Set<String> lanes = inventory.lanes(pod, view);
        return view.lanes().occupied(lanes) && view.lanes().refusal(pod.demand(), lanes, loop.nanos()) == null;
    }

    @Override
    public void podChanged(@Nullable KnownPod before, @Nullable KnownPod after) {
        if (before != null) {
            freeToGoSince.remove(before.uid());
        }
    }
}
