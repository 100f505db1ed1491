package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.scaleup.ScaleUpPlan;
import io.gpuberth.model.scaleup.ScaleUpPlanner;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks node autoscalers for nodes, by placeholder pods in one namespace.
 *
 * <p>Every round plans afresh from what is stored in the cluster, and from nothing that only one replica knows. So all
 * replicas want the same placeholders under the same names, and a restarted one finds its work done.
 */
public final class ScaleUpRequester implements ClusterCache.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(ScaleUpRequester.class);
    private static final Duration PERIOD = Duration.ofSeconds(2);
    private static final int MAX_NODES = 50;

    /** Each is checked against every node. */
    private static final int MAX_GROUPS = 100;

    private final Cluster cluster;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final NodeEvaluator evaluator;
    private final WorkQueue workQueue;
    private final String namespace;
    private final WaitingPods waitingPods;
    private final Placeholders placeholders;
    private final InUseLabeller labeller;
    private final Set<String> toldUids = new HashSet<>();
    private Set<ObjectRef> wantedLastRound = Set.of();

    public ScaleUpRequester(UpkeepParts parts, String namespace) {
        this.cluster = parts.cluster();
        this.loop = parts.loop();
        this.cache = parts.cache();
        this.evaluator = parts.evaluator();
        this.workQueue = parts.workQueue();
        this.namespace = namespace;
        this.waitingPods = new WaitingPods(cluster, loop, cache);
        this.placeholders = new Placeholders(cluster, loop, namespace);
        this.labeller = new InUseLabeller(cluster, cache, workQueue);
        scheduleRound();
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        waitingPods.podChanged(before, after);
        placeholders.podChanged(before, after);
        if (before != null
                && (after == null || after.facts().bound() || !after.uid().equals(before.uid()))) {
            toldUids.remove(before.uid());
        }
    }

    private void scheduleRound() {
        loop.schedule(
                PERIOD,
                () -> loop.after(round(), done -> scheduleRound(), failure -> {
                    LOG.warn("Cannot plan new nodes, and will try again: {}", failure.getMessage());
                    scheduleRound();
                }));
    }

    private CompletableFuture<?> round() {
        if (!cache.settled()) {
            return CompletableFuture.completedFuture(false);
        }
        return waitingPods.readRules().thenComposeAsync(unused -> plan(waitingPods.groups(MAX_GROUPS)), loop);
    }

    private CompletableFuture<?> plan(Map<WaitingPods.PodLikeness, List<PodInfo>> alike) {
        NodeTemplates templates = new NodeTemplates(alike.isEmpty() ? List.of() : cache.nodes());
        List<PodInfo> kinds = alike.values().stream().map(pods -> pods.get(0)).toList();
        List<WaitingGroup> groups = new ArrayList<>();
        CompletableFuture<?> surveyed = CompletableFuture.completedFuture(true);
        // A task for each group lets binds advance in between.
        for (Map.Entry<WaitingPods.PodLikeness, List<PodInfo>> group : alike.entrySet()) {
            surveyed = surveyed.thenRunAsync(
                    () -> groups.add(
                            WaitingGroup.survey(group.getValue(), group.getKey(), kinds, templates, cache, evaluator)),
                    loop);
        }
        return surveyed.thenComposeAsync(
                unused -> carryOut(
                        groups,
                        ScaleUpPlanner.plan(
                                groups.stream().map(WaitingGroup::unplaced).toList(),
                                templates.emptyCopies,
                                MAX_NODES)),
                loop);
    }

    private CompletableFuture<?> carryOut(List<WaitingGroup> groups, ScaleUpPlan plan) {
        if (!cache.settled()) {
            return CompletableFuture.completedFuture(false);
        }
        List<Placeholder> wanted =
                Placeholder.of(namespace, plan.nodes().stream().map(groups::get).toList());
        // A node costs money, so a need must outlast a round. That hides a watch that lags, and a bind in mid-survey.
        Set<ObjectRef> confirmed = wantedLastRound;
        wantedLastRound = wanted.stream().map(Placeholder::ref).collect(Collectors.toSet());
        return placeholders
                .keep(wanted, confirmed)
                .thenAcceptAsync(
                        surplusGone -> {
                            // Labelling a node that has just filled up would otherwise make its own placeholder ask for
                            // another.
                            if (surplusGone && wanted.stream().anyMatch(placeholders::isRequested)) {
                                labeller.labelNodes(() -> !wantedLastRound.isEmpty());
                                for (int i = 0; i < groups.size(); i++) {
                                    List<PodInfo> pods = groups.get(i).pods();
                                    pods.subList(pods.size() - plan.waiting().get(i), pods.size())
                                            .forEach(this::tell);
                                }
                            }
                        },
                        loop);
    }

    private void tell(PodInfo pod) {
        if (cache.pod(pod.facts().ref(), pod.uid()) != null && toldUids.add(pod.uid())) {
            Event event = new Event(
                    Event.EventType.NORMAL,
                    pod.facts().ref(),
                    pod.uid(),
                    "NodeRequested",
                    "a new node would take this pod, so a placeholder pod in namespace " + namespace
                            + " asks the autoscaler for one",
                    "");
            Iterator<Event> once = List.of(event).iterator();
            workQueue.add(
                    event,
                    Duration.ZERO,
                    () -> once.hasNext() ? Optional.of(cluster.record(once.next())) : Optional.empty());
        }
    }
}
