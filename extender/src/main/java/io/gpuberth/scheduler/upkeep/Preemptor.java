package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Preemption;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.FilterOffer;
import io.gpuberth.scheduler.evaluate.PodPreemptionSearch;
import io.gpuberth.scheduler.evaluate.PreemptionSearch;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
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

    /** For a pod whose waking brought no filter call to this replica. */
    private static final Duration LONGEST_PAUSE_AFTER_WAKING = Duration.ofMinutes(5);

    private static final Duration LONGEST_PAUSE_AFTER_FAILURE = Duration.ofSeconds(30);
    private static final Duration REFUSAL_REMEMBERED = Duration.ofSeconds(30);
    /** Searches that find nothing follow one another for no more than this of each tick. */
    private static final Duration WORK_PER_TICK = Duration.ofMillis(50);

    private final class WaitingPod {
        final String uid;
        final ObjectRef ref;
        final int priority;
        /** Null when another replica had the filter call. */
        final @Nullable FilterOffer offer;

        final SearchPace pace;
        long offerEnds;
        long searchedAt = -1;

        WaitingPod(PodInfo pod, @Nullable FilterOffer offer) {
            this.uid = pod.uid();
            this.ref = pod.facts().ref();
            this.priority = pod.priority();
            this.offer = offer;
            this.pace = new SearchPace(loop, offer == null ? SearchPace.FIRST_PAUSE : HEAD_START);
            this.offerEnds = loop.nanos() + (offer == null ? 0 : OFFER_LASTS.toNanos());
        }

        boolean isOffered() {
            return loop.nanos() - offerEnds < 0;
        }

        /** Once the offer is over, a node that came after the filter call is worth a new one. */
        boolean mayUse(NodeView node, boolean offered) {
            return offer == null || offer.includes(node) || (!offered && node.createdAt() > offer.revision());
        }
    }

    private final UpkeepParts parts;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final boolean enabled;
    private final GroupPreemptor groups;
    private final SchedulerPreemptions scheduler;
    private final Map<String, WaitingPod> byUid = new LinkedHashMap<>();
    /** How many bound device pods have each priority. Most clusters have only one, and then nothing is searched. */
    private final TreeMap<Integer, Integer> priorities = new TreeMap<>();
    /** By UID, when the API server last refused to evict a pod, for a reason that the view may not show. */
    private final Map<String, Long> unevictable = new ConcurrentHashMap<>();

    private final Deque<WaitingPod> due = new ArrayDeque<>();
    private long tickedAt;
    /** A search or its write is under way. */
    private boolean busy;
    /** Each plan must show in the view before the next is made, or two pods would count on the same room. */
    private long mustSee;

    public Preemptor(UpkeepParts parts, boolean enabled) {
        this.parts = parts;
        this.loop = parts.loop();
        this.cache = parts.cache();
        this.enabled = enabled;
        this.groups = new GroupPreemptor(parts);
        this.scheduler = new SchedulerPreemptions(parts);
        if (enabled) {
            loop.every(TICK, this::planSome);
        }
    }

    /** Filter passed none of the offered nodes. Safe on any thread. */
    public void refused(PodInfo pod, JsonNode manifest, BitSet offered, long revision) {
        if (enabled
                && pod.demand().wantsDevices()
                && PreemptionSearch.ruledOut(pod.facts()).isEmpty()) {
            FilterOffer offer = FilterOffer.of(manifest, offered, revision);
            scheduler.refused(pod, offer);
            loop.execute(() -> byUid.put(pod.uid(), new WaitingPod(pod, offer)));
        }
    }

    /** Whether the scheduler is to have these victims, by node. It is not if Berth has less harmful ones. Safe on any thread. */
    public boolean leavesToScheduler(PodInfo pod, Map<String, Preemption.Eviction> victims) {
        if (!enabled) {
            return true;
        }
        if (scheduler.isOutdone(pod, victims.values(), unevictable.keySet())) {
            return false;
        }
        scheduler.answered(pod, victims);
        loop.execute(() -> byUid.computeIfPresent(pod.uid(), (uid, old) -> {
            old.offerEnds = loop.nanos();
            old.pace.postpone(OFFER_LASTS);
            return old;
        }));
        return true;
    }

    public void evictionRefused(String uid) {
        unevictable.put(uid, loop.nanos());
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        count(before, -1);
        count(after, 1);
        scheduler.podChanged(before, after);
        if (after != null && after.facts().version() == mustSee) {
            loop.execute(this::searchNext);
        }
        if (before != null
                && (after == null || after.facts().bound() || !after.uid().equals(before.uid()))) {
            byUid.remove(before.uid());
        }
        if (enabled
                && after != null
                && !after.facts().bound()
                && RefusalMessages.areQuotedOn(after.facts())
                && PreemptionSearch.ruledOut(after.facts()).isEmpty()) {
            byUid.computeIfAbsent(after.uid(), uid -> new WaitingPod(after, null));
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
        if (!busy && cache.reached(mustSee)) {
            groups.planForOneGroup(
                    member -> outranksSomePod(member.priority()) && isReady(member),
                    this::offerFor,
                    unevictable.keySet());
        }
        tickedAt = loop.nanos();
        due.clear();
        // Pods that can never preempt must not use up the time of one that has just been offered nodes.
        byUid.values().stream()
                .filter(waiting -> waiting.pace.isDue() && outranksSomePod(waiting.priority))
                .sorted(Comparator.comparing((WaitingPod waiting) -> waiting.offerEnds - tickedAt > 0)
                        .thenComparingInt(waiting -> waiting.priority)
                        .reversed())
                .forEach(due::add);
        searchNext();
    }

    private void searchNext() {
        while (!due.isEmpty() && !busy && cache.reached(mustSee)) {
            WaitingPod waiting = due.remove();
            PodInfo pod = cache.pod(waiting.ref, waiting.uid);
            if (pod != null
                    && waiting.equals(byUid.get(waiting.uid))
                    && waiting.pace.isDue()
                    && waiting.searchedAt != cache.revision()
                    && isReady(pod)
                    && cache.groups().starting(pod).isEmpty()) {
                search(pod, waiting);
            }
        }
    }

    private Optional<FilterOffer> offerFor(PodInfo pod) {
        return Optional.ofNullable(byUid.get(pod.uid())).map(waiting -> waiting.offer);
    }

    /** The scheduler has given up on the pod, and nobody is making room for it. */
    private boolean isReady(PodInfo pod) {
        PodFacts facts = pod.facts();
        return cache.serves(facts)
                && !facts.unschedulable().isEmpty()
                && !facts.deleting()
                && pod.fault().isEmpty()
                && Intent.of(facts).isEmpty()
                && cache.movingPods().plannedNode(pod).isEmpty()
                && !PreemptionSteps.isSchedulerPreempting(cache, pod);
    }

    /** On thousands of nodes a search would hold up binds, so it runs beside the loop. */
    private void search(PodInfo pod, WaitingPod waiting) {
        boolean offered = waiting.isOffered();
        long began = loop.nanos();
        long revision = cache.revision();
        Set<String> spared = Set.copyOf(unevictable.keySet());
        busy = true;
        loop.after(
                loop.offload(() -> PodPreemptionSearch.choose(
                        parts.evaluator(), pod, waiting.offer, node -> waiting.mayUse(node, offered), spared)),
                found -> {
                    busy = false;
                    Optional<PreemptionSearch.PreemptionChoice> choice = found.choice()
                            .filter(room -> !(offered && room.victims().isEmpty()) && !waitsForQuota(pod));
                    if (choice.isEmpty()) {
                        if (found.rivalled()) {
                            waiting.offerEnds = loop.nanos();
                        }
                        waiting.searchedAt = offered ? -1 : revision;
                        waiting.pace.restAfterSearch(began);
                        if (loop.since(tickedAt).compareTo(WORK_PER_TICK) < 0) {
                            searchNext();
                        }
                    } else if (!offered) {
                        waiting.pace.rest(LONGEST_PAUSE_AFTER_WAKING);
                        write(pod, waiting, PodRequeuer.TOUCH, loop.now().toString());
                    } else if (waiting.isOffered()) {
                        List<PodFacts> victims = choice.get().victims().stream()
                                .map(PodInfo::facts)
                                .toList();
                        RoomPlan plan = RoomPlan.preemption(
                                pod.facts(), choice.get().node().name(), victims, loop.now());
                        write(pod, waiting, RoomPlan.KEY, plan.text());
                    }
                },
                failure -> failed(waiting, failure));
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
                .bindsThatMustWait(pod.facts().namespace(), nominated, other -> Optional.empty(), other -> false)
                .containsKey(pod.uid());
    }

    private void write(PodInfo pod, WaitingPod waiting, String annotation, String value) {
        busy = true;
        loop.after(
                parts.cluster()
                        .patch(pod.facts().patch().at(pod.facts().version()).annotate(Map.of(annotation, value))),
                written -> {
                    busy = false;
                    mustSee = ObjectRef.version(written);
                    waiting.offerEnds = loop.nanos();
                    searchNext();
                },
                failure -> failed(waiting, failure));
    }

    private void failed(WaitingPod waiting, ApiException failure) {
        busy = false;
        if (!failure.isConflict() && !failure.isNotFound()) {
            LOG.warn("Cannot preempt for {}: {}", waiting.ref, failure.getMessage());
            waiting.pace.rest(LONGEST_PAUSE_AFTER_FAILURE);
        } else {
            // The view is behind.
            waiting.pace.postpone(Duration.ofSeconds(1));
        }
    }
}
