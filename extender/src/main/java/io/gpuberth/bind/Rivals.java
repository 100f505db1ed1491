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
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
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

    Rivals(Cluster cluster, Loop loop, Inventory inventory, Telemetry telemetry, Predicate<KnownPod> ours) {
        this.cluster = cluster;
        this.loop = loop;
        this.inventory = inventory;
        this.telemetry = telemetry;
        this.ours = ours;
        inventory.listen(this);
    }

    /** The oldest earlier intent for the same node or, under a quota, in the same namespace. */
    Optional<KnownPod> first(KnownPod pod, String node) {
        Predicate<KnownPod> earlier =
                other -> other.facts().version() < pod.facts().version();
        Optional<KnownPod> onNode =
                inventory.intents(node).stream().filter(earlier).min(OLDEST_FIRST);
        if (!inventory.quotas().meter(pod)) {
            return onNode;
        }
        // Every bind of a burst asks this at every event, so the costly test comes last, and as a rule runs once.
        Queue<KnownPod> inNamespace = new PriorityQueue<>(OLDEST_FIRST);
        inventory
                .intents()
                .filter(earlier)
                .filter(other -> other.facts().namespace().equals(pod.facts().namespace()))
                .forEach(inNamespace::add);
        while (!inNamespace.isEmpty() && !inventory.quotas().meter(inNamespace.element())) {
            inNamespace.remove();
        }
        return Stream.concat(onNode.stream(), Stream.ofNullable(inNamespace.peek()))
                .min(OLDEST_FIRST);
    }

    /** Fences whoever this pod is in the end waiting for, if that one has had its turn and not used it. */
    void pressOn(KnownPod waitedFor) {
        String node = Intent.of(waitedFor.facts()).orElseThrow().node();
        Optional<KnownPod> ahead = first(waitedFor, node);
        KnownPod head = waitedFor;
        while (ahead.isPresent()) {
            head = ahead.get();
            node = Intent.of(head.facts()).orElseThrow().node();
            ahead = first(head, node);
        }
        // A bind of our own is alive, however slow the API server is.
        if (ours.test(head) || awaitsHandOff(head, node)) {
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
        Set<String> lanes = inventory.vendors().lanes(pod.demand(), view.idle());
        return view.lanes().occupied(lanes) && !view.lanes().stalled(lanes, loop.nanos());
    }

    @Override
    public void podChanged(@Nullable KnownPod before, @Nullable KnownPod after) {
        if (before != null) {
            freeToGoSince.remove(before.uid());
        }
    }
}
