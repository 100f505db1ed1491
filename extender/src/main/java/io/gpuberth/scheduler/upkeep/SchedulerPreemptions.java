package io.gpuberth.scheduler.upkeep;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Preemption;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.FilterOffer;
import io.gpuberth.scheduler.evaluate.PodPreemptionSearch;
import io.gpuberth.scheduler.evaluate.PreemptionSearch;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Berth's part in a preemption that the scheduler carries out: whether it should, and the Events that name both sides. */
final class SchedulerPreemptions implements ClusterCache.Listener {
    /** After this long the scheduler goes ahead, in case Berth's own plans keep failing. */
    private static final Duration HELD_BACK_FOR = Duration.ofSeconds(15);

    private record OfferedPod(String uid, FilterOffer offer) {}

    private final UpkeepParts parts;
    /** By the waiting pod's UID, when the scheduler was first held back. */
    private final Cache<String, Long> heldBackSince;
    /** By the waiting pod's UID and then by node, the victims that the scheduler has been given to choose from. */
    private final Cache<String, Map<String, List<PodInfo>>> answers;
    /** The scheduler preempts for a pod right after it has filtered it. */
    private volatile @Nullable OfferedPod last;

    SchedulerPreemptions(UpkeepParts parts) {
        this.parts = parts;
        this.heldBackSince = remembering(Duration.ofMinutes(30));
        this.answers = remembering(Duration.ofSeconds(30));
    }

    void refused(PodInfo pod, FilterOffer offer) {
        last = new OfferedPod(pod.uid(), offer);
    }

    /** The scheduler looks for victims only where totals are short, and so misses the nodes that it offered to filter. */
    boolean isOutdone(PodInfo pod, Collection<Preemption.Eviction> schedulers, Set<String> unevictable) {
        OfferedPod offered = last;
        if (offered == null || !offered.uid().equals(pod.uid())) {
            return false;
        }
        Optional<Preemption.Eviction> own = PodPreemptionSearch.choose(
                        parts.evaluator(), pod, offered.offer(), offered.offer()::includes, unevictable)
                .choice()
                .map(PreemptionSearch.PreemptionChoice::eviction);
        return own.isPresent()
                && schedulers.stream().allMatch(own.get()::harmsLessThan)
                && parts.loop()
                                .since(heldBackSince.get(
                                        pod.uid(), uid -> parts.loop().nanos()))
                                .compareTo(HELD_BACK_FOR)
                        < 0;
    }

    void answered(PodInfo pod, Map<String, Preemption.Eviction> byNode) {
        Map<String, List<PodInfo>> victims = new HashMap<>();
        byNode.forEach((name, eviction) -> {
            Set<String> uids = eviction.victims().stream()
                    .filter(victim -> !victim.leaving())
                    .map(Preemption.Candidate::uid)
                    .collect(Collectors.toSet());
            victims.put(
                    name,
                    Stream.ofNullable(parts.cache().view(name))
                            .flatMap(node -> node.boundPods().stream())
                            .map(BoundPod::pod)
                            .filter(each -> uids.contains(each.uid()))
                            .toList());
        });
        answers.put(pod.uid(), victims);
    }

    /** The nomination tells which node the scheduler took. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // an Event is a courtesy
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        String node = after == null ? "" : after.facts().nominatedNode();
        if (after == null
                || node.isEmpty()
                || (before != null && before.facts().nominatedNode().equals(node))) {
            return;
        }
        Map<String, List<PodInfo>> byNode = answers.asMap().remove(after.uid());
        if (byNode != null) {
            List<PodInfo> victims = byNode.getOrDefault(node, List.of());
            RoomPlan asPlan = RoomPlan.preemption(
                    after.facts(), node, List.of(), parts.loop().now());
            PlanEvents.evicting(asPlan, victims).forEach(event -> PlanEvents.record(parts.cluster(), event));
        }
    }

    private <T> Cache<String, T> remembering(Duration time) {
        return Caffeine.newBuilder()
                .maximumSize(1_000)
                .expireAfterWrite(time)
                .ticker(parts.loop()::nanos)
                .executor(Runnable::run)
                .build();
    }
}
