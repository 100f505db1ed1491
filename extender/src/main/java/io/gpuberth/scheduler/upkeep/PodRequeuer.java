package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Demand;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Has the scheduler try a refused pod again when it comes to fit.
 *
 * <p>The scheduler does not see what frees a device (a ConfigMap, a withdrawn intent), or sees it before Berth does,
 * and would then leave the pod for 5 minutes. A change to one of the pod's annotations wakes it.
 */
public final class PodRequeuer implements ClusterCache.Listener {
    public static final String TOUCH = "gpuberth.io/woken";

    private static final Duration TICK = Duration.ofMillis(250);
    /** The scheduler's own retry often comes first, and then no write is needed. */
    private static final Duration HEAD_START = Duration.ofMillis(500);

    private static final int NODES_PER_TURN = 500;
    private static final Duration BETWEEN_TURNS = Duration.ofMillis(2);

    private static final class RefusedPod {
        final ObjectRef pod;
        /** The nodes that refused it. Any that appear after {@code at} count too. */
        final BitSet nodes;

        final long at;
        long checkedAt;
        QuotaHeadroom headroom;
        boolean firstOfItsPartners;

        /** It has been woken since its group last came to fit. */
        boolean wokenForGroup;

        RefusedPod(ObjectRef pod, BitSet nodes, QuotaHeadroom headroom, long at) {
            this.headroom = headroom;
            this.pod = pod;
            this.nodes = nodes;
            this.at = at;
            this.checkedAt = at;
        }

        boolean concerns(NodeView node) {
            return nodes.get(node.index()) || node.createdAt() > at;
        }
    }

    private record GroupOnNodes(String key, Demand demand, Set<String> nodes, boolean member) {}

    private final Cluster cluster;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final NodeEvaluator evaluator;
    private final WorkQueue workQueue;
    private final Telemetry telemetry;
    private final Map<String, RefusedPod> byUid = new LinkedHashMap<>();
    /** Whether a group fits, as of the revision {@code groupsFitAt}, since all its members ask. */
    private final Map<GroupOnNodes, Boolean> groupsFit = new HashMap<>();

    private long groupsFitAt;
    private boolean checking;

    public PodRequeuer(
            Cluster cluster,
            EventLoop loop,
            ClusterCache cache,
            NodeEvaluator evaluator,
            WorkQueue workQueue,
            Telemetry telemetry) {
        this.cluster = cluster;
        this.loop = loop;
        this.cache = cache;
        this.evaluator = evaluator;
        this.workQueue = workQueue;
        this.telemetry = telemetry;
        loop.every(TICK, this::check);
    }

    /** Filter passed no node, judging from views no older than this revision. Safe on any thread. */
    public void refused(PodInfo pod, BitSet nodes, QuotaHeadroom headroom, long revision) {
        loop.execute(() -> {
            // A pod that the watch has yet to show is taken up from its condition, as another replica's is.
            if (cache.pod(pod.facts().ref(), pod.uid()) != null) {
                byUid.put(pod.uid(), new RefusedPod(pod.facts().ref(), nodes, headroom, revision));
            }
        });
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (before != null
                && (after == null || after.facts().bound() || !after.uid().equals(before.uid()))) {
            byUid.remove(before.uid());
        }
        // Whichever replica refused it may be gone, and which nodes it was offered is unknown: any will do.
        if (after != null && !after.facts().bound() && RefusalMessages.areQuotedOn(after.facts())) {
            byUid.computeIfAbsent(
                    after.uid(), uid -> new RefusedPod(after.facts().ref(), new BitSet(), QuotaHeadroom.UNLIMITED, 0));
        }
    }

    private void check() {
        long revision = cache.revision();
        long oldest = byUid.values().stream()
                .mapToLong(refused -> refused.checkedAt)
                .min()
                .orElse(revision);
        if (checking || oldest == revision || !cache.settled()) {
            return;
        }
        List<NodeView> changed =
                cache.nodes().stream().filter(node -> node.changedAt() > oldest).toList();
        checkSome(new ArrayDeque<>(new LinkedHashMap<>(byUid).entrySet()), changed, revision);
    }

    /** A little at a time, so that however many pods wait, binds get the loop in between. */
    private void checkSome(Queue<Map.Entry<String, RefusedPod>> due, List<NodeView> changed, long revision) {
        int work = 0;
        while (work < NODES_PER_TURN && !due.isEmpty()) {
            Map.Entry<String, RefusedPod> next = due.remove();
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
    private int check(String uid, RefusedPod refused, List<NodeView> changed, long revision) {
        refused.checkedAt = revision;
        PodInfo pod = cache.pod(refused.pod, uid);
        if (pod == null) {
            return 0;
        }
        Optional<PodGroup> group = cache.groups().starting(pod);
        if (group.isPresent()) {
            if (!groupFits(group.get(), pod, refused)) {
                refused.wokenForGroup = false;
            } else if (!refused.wokenForGroup) {
                workQueue.add(refused, HEAD_START, () -> touch(uid, refused));
            }
            return group.get().missing() > 0 ? 0 : cache.nodes().size();
        }
        PodEvaluation evaluation = evaluator.evaluate(pod);
        // Quota that is freed on one node makes room on all.
        boolean everywhere =
                evaluation.headroom().exceeds(refused.headroom) && !refused.headroom.covers(pod.demand(), null);
        refused.headroom = evaluation.headroom();
        if (evaluation.overQuota()) {
            return 0;
        }
        // So does the end of the last partner, for a pod that may then go anywhere.
        boolean first = evaluation.isFirstOfItsPartners();
        everywhere |= first && !refused.firstOfItsPartners;
        refused.firstOfItsPartners = first;
        // And the start of its group.
        everywhere |= pod.facts().group() != null;
        Collection<NodeView> nodes = everywhere ? cache.nodes() : changed;
        if (fitsAny(evaluation, refused, nodes)) {
            workQueue.add(refused, HEAD_START, () -> touch(uid, refused));
        }
        // The search for partners covers the cluster.
        return pod.seeks(pod) ? cache.nodes().size() : nodes.size();
    }

    private Optional<CompletableFuture<?>> touch(String uid, RefusedPod refused) {
        PodInfo pod = cache.pod(refused.pod, uid);
        if (pod == null || !refused.equals(byUid.get(uid))) {
            return Optional.empty();
        }
        // A write would fence its bind. If that fails, the scheduler tries again by itself.
        if (Intent.of(pod.facts()).isPresent()) {
            return Optional.of(CompletableFuture.completedFuture(false));
        }
        Optional<PodGroup> group = cache.groups().starting(pod);
        if (group.isPresent()) {
            return refused.wokenForGroup || !groupFits(group.get(), pod, refused)
                    ? Optional.empty()
                    : wake(pod, () -> refused.wokenForGroup = true);
        }
        PodEvaluation evaluation = evaluator.evaluate(pod);
        refused.headroom = evaluation.headroom();
        if (evaluation.overQuota() || !fitsAny(evaluation, refused, cache.nodes())) {
            return Optional.empty();
        }
        BitSet stillRefusing = new BitSet();
        cache.nodes().forEach(node -> stillRefusing.set(node.index(), !evaluation.fits(node)));
        RefusedPod next = new RefusedPod(refused.pod, stillRefusing, evaluation.headroom(), cache.revision());
        return wake(pod, () -> byUid.replace(uid, refused, next));
    }

    private Optional<CompletableFuture<?>> wake(PodInfo pod, Runnable woken) {
        MetadataPatch touch = pod.facts()
                .patch()
                .at(pod.facts().version())
                .annotate(Map.of(TOUCH, loop.now().toString()));
        return Optional.of(cluster.patch(touch)
                .thenRunAsync(
                        () -> {
                            telemetry.repaired(Telemetry.Repair.WOKEN_POD);
                            woken.run();
                        },
                        loop));
    }

    private static boolean fitsAny(PodEvaluation evaluation, RefusedPod refused, Collection<NodeView> nodes) {
        return nodes.stream().anyMatch(node -> refused.concerns(node) && evaluation.fits(node));
    }

    /** As filter would judge it, given the nodes that it was offered. */
    private boolean groupFits(PodGroup group, PodInfo pod, RefusedPod refused) {
        if (group.missing() > 0) {
            return false;
        }
        if (groupsFitAt != cache.revision()) {
            groupsFitAt = cache.revision();
            groupsFit.clear();
        }
        Set<String> offered = cache.nodes().stream()
                .filter(refused::concerns)
                .map(NodeView::name)
                .collect(Collectors.toSet());
        return groupsFit.computeIfAbsent(
                new GroupOnNodes(
                        group.key(), pod.demand(), offered, group.members().contains(pod)),
                unused -> evaluator.search(group).placeAmong(pod, offered).refusal() == null);
    }
}
