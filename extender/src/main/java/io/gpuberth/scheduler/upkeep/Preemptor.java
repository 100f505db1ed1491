package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import io.gpuberth.scheduler.evaluate.PreemptionSearch;
import java.time.Duration;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Plans a preemption for a pod that only Berth refuses, for which the scheduler finds no victims of its own.
 *
 * <p>Only the nodes that the scheduler has just offered to filter are known to pass its other checks. So a plan is made
 * only right after a filter call. When a chance comes later, the pod is woken, which brings a new call.
 */
public final class Preemptor implements ClusterCache.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Preemptor.class);
    private static final Duration TICK = Duration.ofMillis(250);
    /** The scheduler's own preemption follows filter at once, and goes first. */
    private static final Duration HEAD_START = Duration.ofMillis(400);

    private static final Duration OFFER_LASTS = Duration.ofSeconds(15);
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(2);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
    /** For a pod whose waking brought no filter call to this replica. */
    private static final Duration LONGEST_PAUSE_AFTER_WAKING = Duration.ofMinutes(5);

    private static final Duration REFUSAL_REMEMBERED = Duration.ofSeconds(30);
    /** Binds share the loop, so searches take no more than this of each tick. */
    private static final Duration WORK_PER_TICK = Duration.ofMillis(50);

    private final class WaitingPod {
        final ObjectRef ref;
        final int priority;
        /** By index, as of the revision {@code offeredAt}. Null when another replica had the filter call. */
        @Nullable
        BitSet offered;

        long offeredAt;

        Predicate<PodFacts> partners = other -> false;
        long offerEnds = loop.nanos();
        long dueAt = loop.nanos() + FIRST_PAUSE.toNanos();
        Duration pause = FIRST_PAUSE;
        long searchedAt = -1;

        WaitingPod(PodInfo pod) {
            this.ref = pod.facts().ref();
            this.priority = pod.priority();
        }

        boolean isOffered() {
            return loop.nanos() - offerEnds < 0;
        }

        /** A node that came after the filter call is worth a new one. */
        boolean mayUse(NodeView node) {
            return node.createdAt() > offeredAt ? !isOffered() : offered == null || offered.get(node.index());
        }

        void rest(Duration longest) {
            dueAt = loop.nanos() + pause.toNanos();
            pause = Collections.min(List.of(pause.multipliedBy(2), longest));
        }
    }

    private final UpkeepParts parts;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final boolean enabled;
    private final GroupPreemptor groups;
    private final Map<String, WaitingPod> byUid = new LinkedHashMap<>();
    /** How many bound device pods have each priority. Most clusters have only one, and then nothing is searched. */
    private final TreeMap<Integer, Integer> priorities = new TreeMap<>();
    /** By UID, when the API server last refused to evict a pod, for a reason that the view may not show. */
    private final Map<String, Long> unevictable = new HashMap<>();

    private boolean writing;
    /** Each plan must show in the view before the next is made, or two pods would count on the same room. */
    private long mustSee;

    public Preemptor(UpkeepParts parts, boolean enabled) {
        this.parts = parts;
        this.loop = parts.loop();
        this.cache = parts.cache();
        this.enabled = enabled;
        this.groups = new GroupPreemptor(parts);
        if (enabled) {
            loop.every(TICK, this::planSome);
        }
    }

    /** Filter passed none of the offered nodes. Safe on any thread. */
    public void refused(PodInfo pod, JsonNode manifest, BitSet offered, long revision) {
        if (enabled
                && pod.demand().wantsDevices()
                && PreemptionSearch.ruledOut(pod.facts()).isEmpty()) {
            Predicate<PodFacts> partners = PreemptionSearch.partnersOf(manifest);
            loop.execute(() -> {
                WaitingPod waiting = new WaitingPod(pod);
                waiting.partners = partners;
                waiting.offered = offered;
                waiting.offeredAt = revision;
                waiting.offerEnds = loop.nanos() + OFFER_LASTS.toNanos();
                waiting.dueAt = loop.nanos() + HEAD_START.toNanos();
                byUid.put(pod.uid(), waiting);
            });
        }
    }

    /** The scheduler has been given victims for the pod. Safe on any thread. */
    public void leaveToScheduler(PodInfo pod) {
        loop.execute(() -> byUid.computeIfPresent(pod.uid(), (uid, old) -> {
            old.offerEnds = loop.nanos();
            old.dueAt = loop.nanos() + OFFER_LASTS.toNanos();
            return old;
        }));
    }

    public void evictionRefused(String uid) {
        unevictable.put(uid, loop.nanos());
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        count(before, -1);
        count(after, 1);
        if (before != null
                && (after == null || after.facts().bound() || !after.uid().equals(before.uid()))) {
            byUid.remove(before.uid());
        }
        if (enabled
                && after != null
                && !after.facts().bound()
                && RefusalMessages.areQuotedOn(after.facts())
                && PreemptionSearch.ruledOut(after.facts()).isEmpty()) {
            byUid.computeIfAbsent(after.uid(), uid -> new WaitingPod(after));
        }
    }

    private void count(@Nullable PodInfo pod, int change) {
        if (pod != null && pod.facts().bound() && pod.demand().wantsDevices()) {
            priorities.merge(pod.priority(), change, (old, added) -> old + added == 0 ? null : old + added);
        }
    }

    private boolean outranksSomePod(int priority) {
        return priorities.lowerKey(priority) != null;
    }

    private void planSome() {
        if (unevictable.values().removeIf(at -> loop.since(at).compareTo(REFUSAL_REMEMBERED) > 0)) {
            byUid.values().forEach(waiting -> waiting.searchedAt = -1);
        }
        byUid.entrySet()
                .removeIf(
                        each -> !each.getValue().isOffered() && cache.pod(each.getValue().ref, each.getKey()) == null);
        if (!writing && cache.reached(mustSee)) {
            groups.planForOneGroup(
                    member -> outranksSomePod(member.priority()) && isReady(member),
                    this::offerFor,
                    unevictable.keySet());
        }
        long began = loop.nanos();
        List<Map.Entry<String, WaitingPod>> due = byUid.entrySet().stream()
                .filter(each -> began - each.getValue().dueAt >= 0 && outranksSomePod(each.getValue().priority))
                .sorted(Comparator.comparingLong(each -> -(long) each.getValue().priority))
                .toList();
        for (Map.Entry<String, WaitingPod> each : due) {
            if (writing || !cache.reached(mustSee) || loop.since(began).compareTo(WORK_PER_TICK) > 0) {
                return;
            }
            PodInfo pod = cache.pod(each.getValue().ref, each.getKey());
            if (pod != null
                    && each.getValue().searchedAt != cache.revision()
                    && isReady(pod)
                    && cache.groups().starting(pod).isEmpty()) {
                search(pod, each.getValue());
            }
        }
    }

    private Optional<GroupPreemptor.FilterOffer> offerFor(PodInfo pod) {
        WaitingPod waiting = byUid.get(pod.uid());
        return waiting == null || waiting.offered == null
                ? Optional.empty()
                : Optional.of(new GroupPreemptor.FilterOffer(waiting.offered, waiting.offeredAt, waiting.partners));
    }

    /** The scheduler has given up on the pod, and nobody is making room for it. */
    private boolean isReady(PodInfo pod) {
        PodFacts facts = pod.facts();
        return !facts.unschedulable().isEmpty()
                && !facts.deleting()
                && pod.fault().isEmpty()
                && Intent.of(facts).isEmpty()
                && cache.movingPods().plannedNode(pod).isEmpty()
                && !PreemptionSteps.isSchedulerPreempting(cache, pod);
    }

    private void search(PodInfo pod, WaitingPod waiting) {
        List<NodeView> nodes = cache.nodes().stream().filter(waiting::mayUse).toList();
        PodEvaluation evaluation = parts.evaluator().evaluate(pod);
        Optional<PreemptionSearch.PreemptionChoice> choice = evaluation.overQuota() || waitsForQuota(pod)
                ? Optional.empty()
                : new PreemptionSearch(
                                cache,
                                evaluation,
                                pod,
                                other -> !waiting.partners.test(other) && !unevictable.containsKey(other.uid()))
                        .after(cache.nodes().stream().flatMap(node -> PreemptionSearch.victimsOfOthers(node, pod)))
                        .choose(nodes)
                        .filter(found -> !found.victims().isEmpty() || !waiting.isOffered());
        MetadataPatch patch = pod.facts().patch().at(pod.facts().version());
        if (choice.isEmpty()) {
            waiting.searchedAt = waiting.isOffered() ? -1 : cache.revision();
            waiting.rest(LONGEST_PAUSE);
        } else if (waiting.isOffered()) {
            List<PodFacts> victims =
                    choice.get().victims().stream().map(PodInfo::facts).toList();
            write(
                    waiting,
                    patch.annotate(Map.of(
                            RoomPlan.KEY,
                            RoomPlan.preemption(pod.facts(), choice.get().node().name(), victims, loop.now())
                                    .text())));
        } else {
            waiting.rest(LONGEST_PAUSE_AFTER_WAKING);
            write(waiting, patch.annotate(Map.of(PodRequeuer.TOUCH, loop.now().toString())));
        }
    }

    /** The room that is being made for other pods of the namespace will be charged too. */
    private boolean waitsForQuota(PodInfo pod) {
        if (!cache.quotas().limits(pod)) {
            return false;
        }
        List<PodInfo> nominated = Stream.concat(
                        cache.nodes().stream()
                                .flatMap(node -> node.reservations().stream())
                                .map(AssumedPod::pod)
                                .filter(other -> !other.facts().bound()
                                        && other.facts()
                                                .namespace()
                                                .equals(pod.facts().namespace())
                                        && !other.uid().equals(pod.uid())),
                        Stream.of(pod))
                .toList();
        return cache.quotas()
                .bindsThatMustWait(pod.facts().namespace(), nominated, other -> Optional.empty())
                .containsKey(pod.uid());
    }

    private void write(WaitingPod waiting, MetadataPatch patch) {
        writing = true;
        loop.after(
                parts.cluster().patch(patch),
                written -> {
                    writing = false;
                    mustSee = ObjectRef.version(written);
                    waiting.offerEnds = loop.nanos();
                },
                failure -> {
                    writing = false;
                    if (!failure.isConflict() && !failure.isNotFound()) {
                        LOG.warn("Cannot preempt for {}: {}", waiting.ref, failure.getMessage());
                        waiting.rest(LONGEST_PAUSE);
                    }
                });
    }
}
