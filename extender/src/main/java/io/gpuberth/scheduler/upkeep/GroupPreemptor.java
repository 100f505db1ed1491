package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.evaluate.FilterOffer;
import io.gpuberth.scheduler.evaluate.GroupPreemptionSearch;
import io.gpuberth.scheduler.evaluate.PreemptionSearch;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Plans a preemption for a whole group: one {@link RoomPlan} on each member, all with the same time. Nobody is evicted
 * until every member has its plan. On the loop only.
 */
final class GroupPreemptor {
    private static final Logger LOG = LoggerFactory.getLogger(GroupPreemptor.class);

    private final UpkeepParts parts;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final Map<String, SearchPace> byGroup = new HashMap<>();
    private boolean busy;

    GroupPreemptor(UpkeepParts parts) {
        this.parts = parts;
        this.loop = parts.loop();
        this.cache = parts.cache();
    }

    /**
     * @param isReady whether the scheduler has given up on a member, and no room is being made for it
     * @param unevictable the UIDs of pods to spare
     */
    void planForOneGroup(
            Predicate<PodInfo> isReady, Function<PodInfo, Optional<FilterOffer>> offers, Set<String> unevictable) {
        if (busy) {
            return;
        }
        List<PodGroup> waiting = cache.groups().waiting();
        byGroup.keySet().retainAll(waiting.stream().map(PodGroup::key).collect(Collectors.toSet()));
        waiting.stream()
                .filter(group -> group.missing() == 0
                        && isDue(group)
                        && !group.members().isEmpty()
                        && group.members().stream().allMatch(isReady))
                .min(Comparator.comparingLong((PodGroup group) ->
                                -(long) group.members().get(0).priority())
                        .thenComparing(PodGroup::key))
                .ifPresent(group -> plan(group, offers, Set.copyOf(unevictable)));
    }

    private boolean isDue(PodGroup group) {
        SearchPace pace = byGroup.get(group.key());
        return pace == null || pace.isDue();
    }

    private void plan(PodGroup group, Function<PodInfo, Optional<FilterOffer>> offers, Set<String> unevictable) {
        SearchPace pace = byGroup.computeIfAbsent(group.key(), key -> new SearchPace(loop, Duration.ZERO));
        long began = loop.nanos();
        Map<String, FilterOffer> byUid = new HashMap<>();
        group.members().forEach(member -> offers.apply(member).ifPresent(offer -> byUid.put(member.uid(), offer)));
        BiPredicate<PodInfo, NodeView> usable =
                (member, node) -> GroupPreemptionSearch.isSurelyUsable(member, node, cache.vendors())
                        || Optional.ofNullable(byUid.get(member.uid()))
                                .filter(offer -> offer.includes(node))
                                .isPresent();
        Predicate<PodFacts> mayEvict = other -> !unevictable.contains(other.uid())
                && byUid.values().stream().noneMatch(offer -> offer.partners().test(other));
        busy = true;
        loop.after(
                loop.offload(() -> GroupPreemptionSearch.choose(parts.evaluator(), group, usable, mayEvict))
                        .thenComposeAsync(this::record, loop),
                done -> {
                    busy = false;
                    pace.restAfterSearch(began);
                },
                failure -> {
                    busy = false;
                    pace.restAfterSearch(began);
                    if (!failure.isConflict() && !failure.isNotFound()) {
                        LOG.warn("Cannot preempt for the group {}: {}", Text.quote(group.name()), failure.getMessage());
                    }
                });
    }

    /** A member may count on the victims of earlier ones on its node, and may get its turn before they do. */
    private static List<PodFacts> victims(
            GroupPreemptionSearch.MemberRoom room, List<GroupPreemptionSearch.MemberRoom> all) {
        return PreemptionSearch.ruledOut(room.member().facts()).isPresent()
                ? List.of()
                : all.subList(0, all.indexOf(room) + 1).stream()
                        .filter(other -> other.node().equals(room.node()))
                        .flatMap(other -> other.victims().stream())
                        .map(PodInfo::facts)
                        .distinct()
                        .toList();
    }

    /** The scheduler may have written to a member during the search, but a write that comes late must not land on a bound pod. */
    private long version(PodInfo member) {
        PodInfo now = cache.pod(member.facts().ref(), member.uid());
        return (now == null || now.facts().bound() ? member : now).facts().version();
    }

    /** Every replica writes the same member first, and only the one that succeeds goes on. */
    private CompletableFuture<?> record(List<GroupPreemptionSearch.MemberRoom> rooms) {
        if (rooms.isEmpty()) {
            return CompletableFuture.completedFuture(false);
        }
        Instant now = loop.now();
        Function<GroupPreemptionSearch.MemberRoom, MetadataPatch> patch = room -> room.member()
                .facts()
                .patch()
                .at(version(room.member()))
                .annotate(Map.of(
                        RoomPlan.KEY,
                        RoomPlan.preemption(room.member().facts(), room.node(), victims(room, rooms), now)
                                .text()));
        return parts.cluster()
                .patch(patch.apply(rooms.get(0))
                        .at(rooms.get(0).member().facts().version()))
                .thenComposeAsync(
                        first -> CompletableFuture.allOf(rooms.stream()
                                .skip(1)
                                .map(patch)
                                .map(parts.cluster()::patch)
                                .toArray(CompletableFuture[]::new)),
                        loop);
    }
}
