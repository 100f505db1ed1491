package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.AffinitySelectors;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.PlacementRules;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Demand;
import io.gpuberth.model.JointPlacement;
import io.gpuberth.model.Reason;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Places the members of a group that has yet to start, all or none. For one thread, and one question. */
public final class GroupSearch {
    /** The scheduler stops looking once it has this many nodes, or more in a large cluster. A shorter list is complete. */
    private static final int LEAST_SAMPLE = 100;

    /** Members that differ in none of this are tried as equals. Their labels often hold an index. */
    private record MemberShape(PodSpec spec, Demand demand, AffinitySelectors selectors, PlacementRules rules) {
        static MemberShape of(PodInfo pod) {
            return new MemberShape(
                    pod.facts().spec(),
                    pod.demand(),
                    pod.selectors(),
                    PodGroup.membership(pod).rules());
        }
    }

    private record ShapeOnNodes(MemberShape shape, Optional<Set<String>> nodes) {}

    /** The only nodes that a member may take; empty for any. */
    private interface AllowedNodes {
        Optional<Set<String>> of(PodInfo member);
    }

    private final NodeEvaluator evaluator;
    private final PodGroup group;

    /** By name, without the pods that are left out. */
    private final Map<String, NodeView> views = new HashMap<>();

    /** By UID, where the members are expected already. */
    private final Map<String, String> expected = new HashMap<>();

    private final Set<String> leftOut = new HashSet<>();

    /** The group may take the room of the other assumed pods that are {@code yielding}. */
    GroupSearch(NodeEvaluator evaluator, PodGroup group, Collection<NodeView> nodes, Predicate<PodInfo> yielding) {
        this.evaluator = evaluator;
        this.group = group;
        Set<String> own = group.members().stream().map(PodInfo::uid).collect(Collectors.toSet());
        for (NodeView node : group.missing() > 0 ? List.<NodeView>of() : nodes) {
            Set<String> here = new HashSet<>();
            if (!node.noBindInFlight()) {
                node.assumedPods().stream()
                        .map(AssumedPod::pod)
                        .filter(yielding)
                        .forEach(pod -> here.add(pod.uid()));
                Stream.concat(node.assumedPods().stream(), node.reservations().stream())
                        .map(each -> each.pod().uid())
                        .filter(own::contains)
                        .forEach(uid -> {
                            here.add(uid);
                            expected.put(uid, node.name());
                        });
            }
            leftOut.addAll(here);
            views.put(node.name(), here.isEmpty() ? node : node.without(here));
        }
    }

    /** The node as the search sees it: without the room that is kept for the group itself. */
    public NodeView view(NodeView node) {
        return views.getOrDefault(node.name(), node);
    }

    /** On any nodes that the members' specs allow. */
    public GroupPlacement place() {
        return place(member -> Optional.empty(), "");
    }

    /** With the pod on one of the nodes that the scheduler has offered for it. */
    public GroupPlacement placeAmong(PodInfo pod, Set<String> offered) {
        // The scheduler would offer the same nodes for an equal pod, for reasons that Berth may not see.
        MemberShape shape = MemberShape.of(pod);
        Predicate<PodInfo> alike = member -> offered.size() < LEAST_SAMPLE
                && MemberShape.of(member).equals(shape)
                && member.facts().volumeClaims().equals(pod.facts().volumeClaims());
        expected.computeIfPresent(pod.uid(), (uid, node) -> offered.contains(node) ? node : null);
        return place(
                member ->
                        member.uid().equals(pod.uid()) || alike.test(member) ? Optional.of(offered) : Optional.empty(),
                pod.uid());
    }

    /** With the pod on that node. */
    public GroupPlacement placeOn(PodInfo pod, String node) {
        expected.put(pod.uid(), node);
        return place(
                member -> member.uid().equals(pod.uid()) ? Optional.of(Set.of(node)) : Optional.empty(), pod.uid());
    }

    /** {@code asking} is the UID of a pod that must be among those placed, or empty. */
    private GroupPlacement place(AllowedNodes allowed, String asking) {
        String name = "the group " + Text.quote(group.name());
        if (group.missing() > 0) {
            return GroupPlacement.refused(
                    Reason.GROUP_INCOMPLETE,
                    name + " starts whole, and waits for " + group.missing() + " more of its " + group.size()
                            + " pods");
        }
        if (!asking.isEmpty()
                && group.members().stream().noneMatch(member -> member.uid().equals(asking))) {
            return GroupPlacement.refused(
                    Reason.GROUP_DOES_NOT_FIT, name + " has more pods than its size, and the oldest start first");
        }
        GroupTrial trial = new GroupTrial(evaluator, views);
        // Members stay where they are expected if they can, since their binds may be on the way there.
        AllowedNodes staying = member ->
                Optional.ofNullable(expected.get(member.uid())).map(Set::of).or(() -> allowed.of(member));
        boolean fits = (!expected.isEmpty() && JointPlacement.place(classes(staying), trial))
                || JointPlacement.place(classes(allowed), trial);
        return fits
                ? GroupPlacement.of(trial.placed())
                : GroupPlacement.refused(
                        Reason.GROUP_DOES_NOT_FIT,
                        name + " starts whole, and its " + group.members().size()
                                + " waiting pods do not all fit at once");
    }

    private List<JointPlacement.PodClass<GroupTrial.GroupMember, String>> classes(AllowedNodes allowed) {
        Map<ShapeOnNodes, List<GroupTrial.GroupMember>> alike = new LinkedHashMap<>();
        List<PodInfo> seekers = group.members().stream()
                .filter(pod -> pod.selectors().affinity() != null)
                .toList();
        Predicate<AssumedPod> counted = other -> !leftOut.contains(other.pod().uid());
        for (PodInfo pod : group.members()) {
            QuotaHeadroom headroom = evaluator.cache.quotas().headroom(pod, counted, counted);
            alike.computeIfAbsent(new ShapeOnNodes(MemberShape.of(pod), allowed.of(pod)), unused -> new ArrayList<>())
                    .add(new GroupTrial.GroupMember(
                            pod,
                            headroom,
                            seekers.stream().anyMatch(other -> !other.uid().equals(pod.uid()) && other.seeks(pod))));
        }
        return alike.entrySet().stream()
                .map(each -> {
                    PodInfo pod = each.getValue().get(0).pod();
                    return new JointPlacement.PodClass<>(
                            each.getValue(),
                            candidates(pod, each.getKey().nodes().orElse(views.keySet())),
                            dependence(pod),
                            size(pod.demand()));
                })
                .toList();
    }

    /** By the pod's preferences, and then by the policy. Device affinity is left out, since other members bear on it. */
    private List<String> candidates(PodInfo pod, Set<String> allowed) {
        record RankedNode(String name, long untolerated, int preference, double cost) {}
        NodeMatcher matcher = PodGroup.membership(pod).rules().matcher();
        List<String> unmanaged = pod.facts().spec().extendedResources().stream()
                .filter(resource -> pod.facts().spec().request(resource) > 0
                        && !evaluator.cache.vendors().manages(resource))
                .filter(resource ->
                        views.values().stream().anyMatch(node -> node.facts().allocatable(resource) > 0))
                .toList();
        List<NodeView> nodes = allowed.stream()
                .flatMap(name -> Stream.ofNullable(views.get(name)))
                .filter(node -> matcher.matches(node.facts())
                        && node.facts().allocatable().keySet().containsAll(unmanaged))
                .toList();
        double[] costs = evaluator
                .evaluate(new PodInfo(pod.facts(), pod.demand(), "", new AffinitySelectors(null, null)))
                .costs(nodes);
        return IntStream.range(0, nodes.size())
                .filter(at -> costs[at] < Double.POSITIVE_INFINITY)
                .mapToObj(at -> {
                    NodeFacts node = nodes.get(at).facts();
                    return new RankedNode(
                            node.name(),
                            node.taints().stream()
                                    .filter(taint -> !matcher.tolerates(taint))
                                    .count(),
                            matcher.preference(node),
                            costs[at]);
                })
                .sorted(Comparator.comparingLong(RankedNode::untolerated)
                        .thenComparingInt(node -> -node.preference())
                        .thenComparingDouble(RankedNode::cost)
                        .thenComparing(RankedNode::name))
                .map(RankedNode::name)
                .toList();
    }

    private static JointPlacement.Dependence dependence(PodInfo pod) {
        return pod.selectors().affinity() == null
                ? JointPlacement.Dependence.NONE
                : pod.seeks(pod) ? JointPlacement.Dependence.OWN_CLASS : JointPlacement.Dependence.OTHER_PODS;
    }

    /** Roughly in cards. An amount of memory counts for less than any percentage, since its unit is the node's. */
    private static double size(Demand demand) {
        return demand.needs().stream()
                .flatMap(need -> need.asks().stream())
                .mapToDouble(
                        ask -> ask.count() * (ask.memory() > 0 ? ask.memory() * 1e-9 : ask.memoryPercent() / 100.0))
                .sum();
    }
}
