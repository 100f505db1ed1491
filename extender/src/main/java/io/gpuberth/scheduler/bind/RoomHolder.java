package io.gpuberth.scheduler.bind;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Keeps room for pods that reach bind long after filter, because they wait for a volume or for their gang. The
 * scheduler does not say which node it chose, so filter gives such a pod only one.
 *
 * <p>A hold ends when the pod is bound, goes, is filtered again, is marked unschedulable anew, or times out. It lives in
 * this replica's memory: losing it costs a retry, never a device. A claim that names a node starts a hold on every
 * replica, which outlasts the making of the volume, since the scheduler calls bind only after that.
 */
public final class RoomHolder implements ClusterCache.Listener {
    /** The longest that the scheduler lets a pod wait at Permit. It waits 10 minutes for a volume by default. */
    static final Duration LONGEST_HOLD = Duration.ofMinutes(15);

    /** A gang that cannot be completed is rejected without a word to extenders. */
    static final Duration AFTER_GANG_MEMBER_REFUSED = Duration.ofSeconds(30);

    /** The scheduler looks at a pod's claims once a second, and then calls bind. */
    private static final Duration AFTER_VOLUME_MADE = Duration.ofMinutes(1);

    /** A pod that the watch has not shown by then was deleted before its filter. */
    private static final Duration UNSEEN_POD = Duration.ofSeconds(10);

    private static final Duration TICK = Duration.ofSeconds(1);

    private final class RoomHold {
        final PodInfo pod;
        final String node;
        final long since = loop.nanos();
        /** What the scheduler had said of the pod before, which is no sign that it has given up now. */
        final Set<String> earlierMessages = new HashSet<>(Set.of(""));

        Duration lifetime = LONGEST_HOLD;

        /** A claim of the pod's has named the node. */
        boolean followsClaim;

        RoomHold(PodInfo pod, String node) {
            this.pod = pod;
            this.node = node;
        }
    }

    private final EventLoop loop;
    private final ClusterCache cache;
    private final Map<String, RoomHold> byUid = new ConcurrentHashMap<>();

    public RoomHolder(EventLoop loop, ClusterCache cache) {
        this.loop = loop;
        this.cache = cache;
        loop.every(TICK, this::expire);
    }

    public boolean reachesBindLate(PodInfo pod) {
        return pod.demand().wantsDevices()
                && (!pod.facts().gang().isEmpty() || cache.volumeClaims().delay(pod.facts()));
    }

    /** Returns once the views show the hold, so that the next filter sees it. For a request's thread. */
    public void hold(PodInfo pod, String node) {
        CountDownLatch done = new CountDownLatch(1);
        loop.execute(() -> {
            begin(pod, node);
            done.countDown();
        });
        loop.await(done);
    }

    /** As {@link #hold}, for all the members of a group that Berth itself starts, by UID. No nodes end the hold. */
    public void holdGroup(PodGroup group, Map<String, String> nodes) {
        CountDownLatch done = new CountDownLatch(1);
        loop.execute(() -> {
            cache.expectGroup(group, nodes);
            done.countDown();
        });
        loop.await(done);
    }

    /** Filter has answered for the pod, and holds nothing for it. Safe on any thread. */
    public void filtered(PodInfo pod, boolean refused) {
        boolean endsGang = refused && !pod.facts().gang().isEmpty();
        if (endsGang || byUid.containsKey(pod.uid())) {
            loop.execute(() -> {
                release(pod.uid());
                if (endsGang) {
                    shortenHoldsOfGang(pod.facts());
                }
            });
        }
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (before != null && (after == null || !after.uid().equals(before.uid()))) {
            byUid.remove(before.uid());
        }
        RoomHold hold = after == null ? null : byUid.get(after.uid());
        if (after != null
                && hold != null
                && (after.facts().bound()
                        || after.facts().deleting()
                        || !hold.earlierMessages.contains(after.facts().unschedulable()))) {
            loop.execute(() -> {
                if (hold.equals(byUid.get(after.uid()))) {
                    release(after.uid());
                }
            });
        }
    }

    @Override
    public void nodeChanged(NodeView node) {
        for (AssumedPod assumed : node.assumedPods()) {
            PodInfo pod = assumed.pod();
            if (isProvisionedOn(pod, node.name())) {
                loop.execute(() -> followClaim(pod, node.name()));
            }
        }
    }

    private void followClaim(PodInfo seen, String node) {
        PodInfo pod = cache.pod(seen.facts().ref(), seen.uid());
        RoomHold hold = byUid.get(seen.uid());
        if (pod != null
                && !pod.facts().bound()
                && !pod.facts().deleting()
                && (hold == null || !hold.node.equals(node))) {
            renew(begin(pod, node));
        }
    }

    private RoomHold begin(PodInfo pod, String node) {
        RoomHold hold = new RoomHold(pod, node);
        hold.earlierMessages.add(pod.facts().unschedulable());
        watched(hold).ifPresent(seen -> hold.earlierMessages.add(seen.facts().unschedulable()));
        byUid.put(pod.uid(), hold);
        cache.hold(pod, node);
        return hold;
    }

    private void renew(RoomHold hold) {
        hold.followsClaim = true;
        hold.lifetime = loop.since(hold.since).plus(AFTER_VOLUME_MADE);
    }

    private boolean isProvisionedOn(PodInfo pod, String node) {
        return cache.volumeClaims()
                .provisioningNode(pod.facts())
                .filter(node::equals)
                .isPresent();
    }

    private void shortenHoldsOfGang(PodFacts member) {
        for (RoomHold hold : byUid.values()) {
            PodFacts other = hold.pod.facts();
            if (other.namespace().equals(member.namespace())
                    && other.gang().equals(member.gang())
                    && !cache.volumeClaims().delay(other)) {
                hold.lifetime = Collections.min(
                        List.of(hold.lifetime, loop.since(hold.since).plus(AFTER_GANG_MEMBER_REFUSED)));
            }
        }
    }

    private void expire() {
        for (RoomHold hold : List.copyOf(byUid.values())) {
            Duration age = loop.since(hold.since);
            if (isProvisionedOn(hold.pod, hold.node)) {
                renew(hold);
            } else if (hold.followsClaim && cache.volumeClaims().delay(hold.pod.facts())) {
                // The provisioner has given up on the node, and the scheduler starts over.
                hold.lifetime = Duration.ZERO;
            }
            if (age.compareTo(watched(hold).isPresent() ? hold.lifetime : UNSEEN_POD) >= 0) {
                release(hold.pod.uid());
            }
        }
    }

    private Optional<PodInfo> watched(RoomHold hold) {
        return Optional.ofNullable(cache.pod(hold.pod.facts().ref(), hold.pod.uid()));
    }

    private void release(String uid) {
        RoomHold hold = byUid.remove(uid);
        if (hold != null) {
            cache.hold(hold.pod, null);
        }
    }
}
