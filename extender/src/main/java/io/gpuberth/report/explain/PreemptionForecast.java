package io.gpuberth.report.explain;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Preemption;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.explain.Explanation.PreemptionOutlook;
import io.gpuberth.report.explain.Explanation.PreemptionState;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.evaluate.GroupPreemptionSearch;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import io.gpuberth.scheduler.evaluate.PreemptionSearch;
import io.gpuberth.scheduler.evaluate.VictimSearch;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Whether other pods will be evicted for one that fits nowhere, by the searches that Berth itself would run.
 *
 * @param enabled the setting {@code preemption}
 */
record PreemptionForecast(Scenario scenario, boolean enabled) {
    /** As many as the scheduler compares at least. */
    private static final int NODES_COMPARED = 100;

    private record VictimsOnNode(NodeView node, Preemption.Eviction eviction) {
        static final Comparator<VictimsOnNode> LEAST_HARM_FIRST = Comparator.comparingInt(
                        (VictimsOnNode each) -> each.eviction.budgetViolations())
                .thenComparingInt(each -> each.eviction.victims().get(0).priority())
                .thenComparingInt(each -> each.eviction.victims().size());

        Stream<PodInfo> victims() {
            Set<String> uids =
                    eviction.victims().stream().map(Preemption.Candidate::uid).collect(Collectors.toSet());
            return podsOn(node).filter(each -> uids.contains(each.uid()));
        }
    }

    /** The results are the pod's on every node. {@code heldUp} says that something besides room keeps it waiting. */
    PreemptionOutlook of(List<NodeResult> results, boolean heldUp) {
        return underWay().or(() -> ruledOut(heldUp)).orElseGet(() -> search(results));
    }

    private Optional<PreemptionOutlook> underWay() {
        PodInfo pod = scenario.pod();
        Optional<RoomPlan> own = RoomPlan.of(pod.facts());
        NodeView planned = cache().view(cache().movingPods().plannedNode(pod));
        if (planned != null && (own.isEmpty() || enabled)) {
            Set<String> uids = own.or(() -> RoomPlan.of(planned.facts()))
                    .map(RoomPlan::victimUids)
                    .orElse(Set.of());
            List<String> victims = names(podsOn(planned).filter(each -> uids.contains(each.uid())));
            return Optional.of(outlook(
                    PreemptionState.UNDER_WAY,
                    planned,
                    victims,
                    victims.isEmpty()
                            ? "Under way: room is kept for it on " + planned.name() + "."
                            : "Under way: Berth is " + (own.isPresent() ? "evicting " : "moving ")
                                    + Phrases.some(victims, 8) + " from " + planned.name() + "."));
        }
        NodeView nominated = cache().view(pod.facts().nominatedNode());
        List<String> leaving = nominated == null
                ? List.of()
                : names(podsOn(nominated)
                        .filter(other -> other.facts().deleting() && other.priority() < pod.priority()));
        return nominated == null || leaving.isEmpty()
                ? Optional.empty()
                : Optional.of(outlook(
                        PreemptionState.UNDER_WAY,
                        nominated,
                        leaving,
                        "Under way: the scheduler is evicting " + Phrases.some(leaving, 8) + " from " + nominated.name()
                                + "."));
    }

    private Optional<PreemptionOutlook> ruledOut(boolean heldUp) {
        PodInfo pod = scenario.pod();
        if (heldUp) {
            return Optional.of(willNot("an eviction would not change what holds the pod up"));
        }
        if (!pod.facts().spec().mayPreempt()) {
            return PreemptionSearch.ruledOut(pod.facts()).map(PreemptionForecast::willNot);
        }
        if (scenario.trial().evaluation().overQuota()) {
            return Optional.of(willNot("nobody is evicted to free quota"));
        }
        String priorityClass = pod.facts().spec().priorityClass();
        // The API server fills in the priority, which a manifest has not been through yet.
        return priorityClass.isEmpty() || scenario.manifest().path("spec").has("priority")
                ? Optional.empty()
                : Optional.of(new PreemptionOutlook(
                        PreemptionState.UNKNOWN,
                        "",
                        List.of(),
                        "It depends on the value of the PriorityClass " + Text.quote(priorityClass)
                                + ". To try one, set spec.priority."));
    }

    private PreemptionOutlook search(List<NodeResult> results) {
        PodInfo pod = scenario.pod();
        List<NodeView> nodes = results.stream()
                .filter(each -> each.isEligible() && !each.lacksTheDevices())
                .map(NodeResult::node)
                .filter(node -> podsOn(node).anyMatch(other -> other.priority() < pod.priority()))
                .toList();
        if (nodes.isEmpty()) {
            return willNot("no pod of lower priority runs on a node that it could use");
        }

        Optional<PodGroup> group = cache().groups().starting(pod);
        if (group.isPresent()) {
            return forGroup(group.get());
        }

        // The scheduler finds victims only where its own totals fall short, and offers Berth only the other nodes.
        Map<Boolean, List<NodeView>> byTotals = nodes.stream().collect(Collectors.partitioningBy(this::lacksTotals));
        List<NodeView> offered = requireNonNull(byTotals.get(false));
        PodEvaluation evaluation = scenario.trial().evaluation();
        Optional<VictimsOnNode> byScheduler = victims(requireNonNull(byTotals.get(true)), evaluation);

        Predicate<PodFacts> partners = PreemptionSearch.partnersOf(scenario.manifest());
        Optional<PreemptionSearch.PreemptionChoice> byBerth = new PreemptionSearch(
                        cache(),
                        evaluation,
                        pod,
                        other -> !partners.test(other) && !scenario.cluster().isAdded(other))
                .after(cache().nodes().stream().flatMap(node -> PreemptionSearch.victimsOfOthers(node, pod)))
                .choose(offered)
                .filter(choice -> !choice.victims().isEmpty());
        boolean outdone = enabled
                && PreemptionSearch.ruledOut(pod.facts()).isEmpty()
                && byBerth.isPresent()
                && byScheduler.isPresent()
                && byBerth.get().eviction().harmsLessThan(byScheduler.get().eviction());
        if (byScheduler.isPresent() && !outdone) {
            return willCome(
                    "The scheduler", byScheduler.get().node(), byScheduler.get().victims());
        }
        if (byBerth.isEmpty()) {
            return willNot(victims(offered, evaluation)
                    .map(found -> found.eviction().budgetViolations() > 0
                            ? "it would break a disruption budget"
                            : "the pods in its way may not be evicted")
                    .orElse("evicting every pod of lower priority would not make room"));
        }
        return !enabled
                ? willNot("the setting preemption is off, and the scheduler sees no shortage in the nodes' totals")
                : PreemptionSearch.ruledOut(pod.facts())
                        .map(PreemptionForecast::willNot)
                        .orElseGet(() -> willCome("Berth", byBerth.get().node(), byBerth.get().victims().stream()));
    }

    /** Only Berth preempts for a group, and for all its members or none. */
    private PreemptionOutlook forGroup(PodGroup group) {
        if (!enabled) {
            return willNot("the setting preemption is off, and the scheduler evicts nobody for a group");
        }
        if (cache().pod(scenario.pod().facts().ref(), scenario.pod().uid()) == null) {
            return new PreemptionOutlook(
                    PreemptionState.UNKNOWN, "", List.of(), "For a group, that can be told only once its pods exist.");
        }
        Predicate<PodFacts> partners = PreemptionSearch.partnersOf(scenario.manifest());
        List<GroupPreemptionSearch.MemberRoom> rooms = GroupPreemptionSearch.choose(
                scenario.cluster().evaluator(),
                group,
                (member, node) ->
                        !lacksTotals(node) || GroupPreemptionSearch.isSurelyUsable(member, node, cache().vendors()),
                partners.negate());
        if (rooms.isEmpty()) {
            return willNot("no eviction that is allowed would make room for its whole group");
        }
        List<String> victims = names(rooms.stream().flatMap(room -> room.victims().stream()));
        String node = rooms.stream()
                .filter(room -> room.member().uid().equals(scenario.pod().uid()))
                .findFirst()
                .orElse(rooms.get(0))
                .node();
        return new PreemptionOutlook(
                PreemptionState.WILL_COME,
                node,
                victims,
                "It will come. For its whole group, Berth would now evict " + Phrases.some(victims, 8)
                        + ", and put this pod on " + node + proviso());
    }

    private String proviso() {
        return scenario.pod().facts().spec().entangled()
                ? ", if the pod's volumes, ports and affinity allow that node."
                : ".";
    }

    private Optional<VictimsOnNode> victims(List<NodeView> nodes, PodEvaluation evaluation) {
        VictimSearch search = new VictimSearch(cache(), evaluation, scenario.pod());
        return nodes.stream()
                .filter(this::hasEveryResource)
                .flatMap(node -> search
                        .choose(node, Set.of())
                        .filter(eviction -> !eviction.victims().isEmpty())
                        .map(eviction -> new VictimsOnNode(node, eviction))
                        .stream())
                .limit(NODES_COMPARED)
                .min(VictimsOnNode.LEAST_HARM_FIRST);
    }

    private boolean hasEveryResource(NodeView node) {
        return node.advertisesUnmanagedResources(scenario.pod(), cache().vendors());
    }

    private boolean lacksTotals(NodeView node) {
        return !hasEveryResource(node)
                || node.lacking(scenario.pod()).stream()
                        .anyMatch(resource -> cache().vendors().resources().stream()
                                .noneMatch(each -> each.name().equals(resource)
                                        && each.role() != ManagedResource.Role.ADVERTISED));
    }

    private PreemptionOutlook willCome(String who, NodeView node, Stream<PodInfo> victims) {
        List<String> names = names(victims);
        return outlook(
                PreemptionState.WILL_COME,
                node,
                names,
                "It will come. " + who + " would now evict " + Phrases.some(names, 8) + " from " + node.name()
                        + proviso());
    }

    private static PreemptionOutlook willNot(String why) {
        return new PreemptionOutlook(PreemptionState.WILL_NOT_COME, "", List.of(), "It will not come: " + why + ".");
    }

    private static PreemptionOutlook outlook(
            PreemptionState state, NodeView node, List<String> victims, String message) {
        return new PreemptionOutlook(state, node.name(), victims, message);
    }

    private static Stream<PodInfo> podsOn(NodeView node) {
        return node.boundPods().stream().map(BoundPod::pod);
    }

    private static List<String> names(Stream<PodInfo> pods) {
        return pods.map(each -> each.facts().ref().key()).sorted().toList();
    }

    private ClusterCache cache() {
        return scenario.cluster().cache();
    }
}
