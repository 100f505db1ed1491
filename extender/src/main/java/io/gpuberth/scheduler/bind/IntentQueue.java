package io.gpuberth.scheduler.bind;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Telemetry;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Orders binds by the versions at which their intents were written, and fences one that has stalled: it removes
 * that intent, so that the late Binding fails. On the loop only. */
final class IntentQueue implements ClusterCache.Listener {
    static final Duration FENCE_AFTER = Duration.ofSeconds(2);

    private static final Comparator<PodInfo> OLDEST_FIRST =
            Comparator.comparingLong(pod -> pod.facts().version());

    private final Cluster cluster;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final Telemetry telemetry;
    private final Predicate<PodInfo> ours;
    /** By UID: since when nothing has been in its way. Any write to the pod clears it. */
    private final Map<String, Long> freeToGoSince = new HashMap<>();

    /** As of the cache's revision {@code turnsAt}, since every bind of a burst may ask at one event. */
    private final Map<String, Map<String, PodInfo>> turnsByNamespace = new HashMap<>();

    private long turnsAt;

    IntentQueue(Cluster cluster, EventLoop loop, ClusterCache cache, Telemetry telemetry, Predicate<PodInfo> ours) {
        this.cluster = cluster;
        this.loop = loop;
        this.cache = cache;
        this.telemetry = telemetry;
        this.ours = ours;
        cache.listen(this);
    }

    /** The oldest earlier intent for the same node. */
    Optional<PodInfo> onNode(PodInfo pod, String node) {
        return cache.intents(node).stream()
                .filter(other -> other.facts().version() < pod.facts().version())
                .min(OLDEST_FIRST);
    }

    /** The oldest earlier intent under the pod's quota, unless that is sure to cover them all and the pod. */
    Optional<PodInfo> underQuota(PodInfo pod) {
        if (!cache.quotas().limits(pod)) {
            return Optional.empty();
        }
        if (turnsAt != cache.revision()) {
            turnsAt = cache.revision();
            turnsByNamespace.clear();
        }
        return Optional.ofNullable(turnsByNamespace
                .computeIfAbsent(pod.facts().namespace(), this::bindsThatMustWait)
                .get(pod.uid()));
    }

    /**
     * The oldest earlier intent, for any node, that this pod's decision depends on. Two first pods with device affinity
     * would otherwise both win, two groups start on the same room, and any pod take room that a first
     * member has just planned.
     */
    Optional<PodInfo> amongPeers(PodInfo pod) {
        boolean startsGroup = startsGroup(pod);
        return cache.intents()
                .filter(other -> other.facts().version() < pod.facts().version())
                .filter(other -> pod.seeks(other) || (startsGroup(other) && (startsGroup || mayHaveChosen(other))))
                .min(OLDEST_FIRST);
    }

    /** A bind that still waits for its node will see every intent that has been written by now. */
    private boolean mayHaveChosen(PodInfo pod) {
        return onNode(pod, nodeOf(pod)).isEmpty() && !awaitsHandOff(pod, nodeOf(pod));
    }

    private boolean startsGroup(PodInfo pod) {
        return cache.groups().starting(pod).isPresent();
    }

    private Map<String, PodInfo> bindsThatMustWait(String namespace) {
        List<PodInfo> binds = cache.intents()
                .filter(pod -> pod.facts().namespace().equals(namespace))
                .sorted(OLDEST_FIRST)
                .toList();
        return cache.quotas()
                .bindsThatMustWait(
                        namespace,
                        binds,
                        pod -> Optional.ofNullable(cache.view(nodeOf(pod))).map(NodeView::idle),
                        cache.groups()::isPromised);
    }

    private Optional<PodInfo> ahead(PodInfo pod) {
        return onNode(pod, nodeOf(pod)).or(() -> underQuota(pod)).or(() -> amongPeers(pod));
    }

    private static String nodeOf(PodInfo pod) {
        return Intent.of(pod.facts()).orElseThrow().node();
    }

    /** Fences whoever this pod is in the end waiting for, if that one has had its turn and not used it. */
    void fenceIfStalled(PodInfo head) {
        // A bind of our own is alive, however slow the API server is, and fences those ahead of it by itself.
        if (ours.test(head)) {
            freeToGoSince.remove(head.uid());
            return;
        }
        Optional<PodInfo> ahead = ahead(head);
        if (ahead.isPresent()) {
            fenceIfStalled(ahead.get());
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
    private boolean awaitsHandOff(PodInfo pod, String node) {
        NodeView view = cache.view(node);
        if (view == null) {
            return false;
        }
        Set<String> lanes = cache.lanes(pod, view);
        return view.handOffs().occupied(lanes) && view.handOffs().refusal(pod.demand(), lanes, loop.nanos()) == null;
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (before != null) {
            freeToGoSince.remove(before.uid());
        }
    }
}
