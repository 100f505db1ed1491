package io.gpuberth.scheduler.evaluate;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.kube.PlacementRules;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Allocation;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Victims for all the members of a group that has yet to start, or for none. It reads memory only. */
public final class GroupPreemptionSearch {
    /** A member that fits as things are has no victims, and only has its room kept. */
    public record MemberRoom(PodInfo member, String node, List<PodInfo> victims) {}

    private GroupPreemptionSearch() {}

    /** Whether the scheduler would let the member use the node, as far as its spec alone can tell. */
    public static boolean isSurelyUsable(PodInfo member, NodeView node, Vendors vendors) {
        return !member.facts().spec().entangled()
                && node.advertisesUnmanagedResources(member, vendors)
                && node.boundPods().stream()
                        .noneMatch(other -> other.pod().facts().spec().repels());
    }

    /**
     * Each member in turn takes the least harmful room that the earlier ones left.
     *
     * @param usable whether the scheduler's checks that Berth cannot make would pass the node for the member
     * @return empty unless the whole group then fits, and some pod has to go for that
     */
    public static List<MemberRoom> choose(
            NodeEvaluator evaluator,
            PodGroup group,
            BiPredicate<PodInfo, NodeView> usable,
            Predicate<PodFacts> mayEvict) {
        ClusterCache cache = evaluator.cache;
        Map<String, NodeView> before = cache.nodes().stream().collect(Collectors.toMap(NodeView::name, node -> node));
        if (group.missing() > 0
                || evaluator.search(group, before.values()).place().refusal() == null) {
            return List.of();
        }
        Map<String, NodeView> views = new HashMap<>(before);
        List<PodInfo> evicted = before.values().stream()
                .flatMap(node ->
                        PreemptionSearch.victimsOfOthers(node, group.members().get(0)))
                .collect(Collectors.toCollection(ArrayList::new));
        List<MemberRoom> rooms = new ArrayList<>();
        // The order in which the cache will keep their room.
        for (PodInfo member : group.members().stream()
                .sorted(Comparator.comparingInt(PodInfo::priority).reversed().thenComparing(PodInfo::uid))
                .toList()) {
            PodEvaluation evaluation = evaluator.evaluate(member).supposing(views);
            boolean mayPreempt = PreemptionSearch.ruledOut(member.facts()).isEmpty();
            List<NodeView> nodes = views.values().stream()
                    .filter(node -> PodGroup.membership(member)
                                    .rules()
                                    .matcher()
                                    .matches(node.facts())
                            && node.facts().ready()
                            && usable.test(member, requireNonNull(before.get(node.name())))
                            && rooms.stream()
                                    .noneMatch(other -> exclude(
                                            member, node, other.member(), requireNonNull(views.get(other.node())))))
                    .toList();
            Optional<PreemptionSearch.PreemptionChoice> choice = new PreemptionSearch(
                            cache,
                            evaluation,
                            member,
                            other -> mayPreempt
                                    && mayEvict.test(other)
                                    && group.members().stream()
                                            .noneMatch(each -> each.uid().equals(other.uid())))
                    .after(evicted.stream())
                    .choose(nodes);
            if (choice.isEmpty()) {
                return List.of();
            }
            NodeView freed = choice.get().node().without(uids(choice.get().victims().stream()));
            if (!(evaluation.place(freed, freed.offeredTo(member)) instanceof Allocation devices)) {
                return List.of();
            }
            views.put(freed.name(), freed.with(member, devices));
            evicted.addAll(choice.get().victims());
            rooms.add(new MemberRoom(member, freed.name(), choice.get().victims()));
        }
        Set<String> gone = uids(rooms.stream().flatMap(room -> room.victims().stream()));
        rooms.forEach(room -> before.computeIfPresent(room.node(), (name, node) -> node.without(gone)));
        // Filter will judge the group as a whole, with its quota.
        return !gone.isEmpty()
                        && evaluator.search(group, before.values()).place().refusal() == null
                ? rooms
                : List.of();
    }

    private static boolean exclude(PodInfo one, NodeView node, PodInfo other, NodeView otherNode) {
        PlacementRules rules = PodGroup.membership(one).rules();
        PlacementRules others = PodGroup.membership(other).rules();
        return rules.excludes(node.facts(), others, other.facts().labels(), otherNode.facts())
                || others.excludes(otherNode.facts(), rules, one.facts().labels(), node.facts());
    }

    private static Set<String> uids(Stream<PodInfo> pods) {
        return pods.map(PodInfo::uid).collect(Collectors.toSet());
    }
}
