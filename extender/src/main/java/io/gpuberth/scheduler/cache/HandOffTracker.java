package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Follows the pods that one node's kubelet has yet to take up, and learns its pace. On the loop only. */
final class HandOffTracker {
    /** For each container, until the node has shown its own pace: about that of the slowest known plugin. */
    private static final Duration USUAL_PACE = Duration.ofSeconds(2);

    /** For a pod of one container. Each further one adds the usual pace. */
    private static final Duration STALLED_AFTER = Duration.ofSeconds(10);

    /**
     * @param since when the pod was first seen bound
     * @param turn when the last pod ahead of it was taken up, since a kubelet admits one at a time
     */
    private record AwaitedPod(Set<String> lanes, int containers, long since, long turn) {
        long allowedNanos() {
            return STALLED_AFTER.toNanos() + (containers - 1) * USUAL_PACE.toNanos();
        }
    }

    final AdmissionBackoff backoff = new AdmissionBackoff();
    private final Vendors vendors;
    private Map<String, AwaitedPod> waitingByUid = Map.of();

    /** By lane, until when the kubelet may still call the plugin for a pod that is gone. */
    private final Map<String, Long> vanishedUntil = new HashMap<>();

    private long nanosPerContainer = USUAL_PACE.toNanos();

    HandOffTracker(Vendors vendors) {
        this.vendors = vendors;
    }

    /** The pod went before its hand-off ended, as one without the finalizer can. Its lanes stay shut for a while. */
    void vanished(PodInfo pod, NodeState idle, long now) {
        AwaitedPod gone = new AwaitedPod(vendors.occupiedLanes(pod, idle), containers(pod), now, now);
        gone.lanes().forEach(lane -> vanishedUntil.put(lane, now + gone.allowedNanos()));
    }

    boolean changesWithTime(long now) {
        return !vanishedUntil.isEmpty() || backoff.retryAt().values().stream().anyMatch(until -> now - until < 0);
    }

    PendingHandOffs pending(Collection<PodInfo> bound, Collection<PodInfo> binding, NodeState idle, long now) {
        Map<String, Long> retryAt = backoff.retryAt();
        follow(bound, idle, retryAt.keySet(), now);
        vanishedUntil.values().removeIf(until -> now - until >= 0);

        Map<String, Long> stallsAt = new HashMap<>();
        vanishedUntil.forEach((lane, until) -> stallsAt.put(lane, until + STALLED_AFTER.toNanos()));
        long containers = 0;
        for (AwaitedPod each : waitingByUid.values()) {
            containers += each.containers();
            each.lanes().forEach(lane -> stallsAt.merge(lane, each.turn() + each.allowedNanos(), Math::min));
        }
        for (PodInfo pod : binding) {
            containers += vendors.lanes(pod.demand(), idle).isEmpty() && retryAt.isEmpty() ? 0 : containers(pod);
        }
        if (containers == 0 && stallsAt.isEmpty() && retryAt.isEmpty()) {
            return PendingHandOffs.CLEAR;
        }
        // Behind a pod that tries a failing node, or one that is gone, a bind is better off elsewhere.
        boolean doubtful = !vanishedUntil.isEmpty() || (containers > 0 && !retryAt.isEmpty());
        return new PendingHandOffs(
                Map.copyOf(stallsAt), retryAt, doubtful ? Long.MAX_VALUE : containers * nanosPerContainer);
    }

    private void follow(Collection<PodInfo> bound, NodeState idle, Set<String> failing, long now) {
        Map<String, AwaitedPod> waiting = new HashMap<>();
        for (PodInfo pod : bound) {
            Set<String> lanes = occupied(pod, idle, failing);
            if (!lanes.isEmpty()) {
                AwaitedPod known = waitingByUid.get(pod.uid());
                waiting.put(
                        pod.uid(),
                        new AwaitedPod(
                                lanes,
                                containers(pod),
                                known == null ? now : known.since(),
                                known == null ? now : known.turn()));
            }
        }
        waitingByUid.forEach((uid, done) -> {
            if (!waiting.containsKey(uid)) {
                // Slowness is believed at once and speed by halves: a plugin's first calls are not yet throttled.
                long took = (now - done.turn()) / done.containers();
                nanosPerContainer = Math.max(took, (took + nanosPerContainer) / 2);
                waiting.replaceAll((other, each) -> each.since() - done.since() >= 0
                        ? new AwaitedPod(each.lanes(), each.containers(), each.since(), now)
                        : each);
            }
        });
        waitingByUid = Map.copyOf(waiting);
    }

    /** While a resource is failing, its name is a lane too, so that its pods go one at a time under any plugin. */
    private Set<String> occupied(PodInfo pod, NodeState idle, Set<String> failing) {
        if (pod.facts().phase() != PodFacts.PodPhase.PENDING) {
            return Set.of();
        }
        Set<String> lanes = new HashSet<>(vendors.occupiedLanes(pod, idle));
        for (Need need : pod.demand().needs()) {
            if (!pod.facts().reported() && failing.contains(need.resource())) {
                lanes.add(need.resource());
            }
        }
        return lanes;
    }

    private static int containers(PodInfo pod) {
        return Math.max(
                1,
                pod.demand().needs().stream()
                        .mapToInt(need -> need.asks().size())
                        .sum());
    }
}
