package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.JointPlacement;
import io.gpuberth.model.Need;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The nodes with some members of a group on them, judged by Berth's constraints, the quota and the scheduler's totals. */
final class GroupTrial implements JointPlacement.JointTrial<GroupTrial.GroupMember, String> {
    /** {@code headroom} leaves out the other members. It is {@code sought} if one of them must share its card. */
    record GroupMember(PodInfo pod, QuotaHeadroom headroom, boolean sought) {
        boolean excludes(NodeView node, GroupMember other, NodeView otherNode) {
            return PodGroup.membership(pod)
                    .rules()
                    .excludes(
                            node.facts(),
                            PodGroup.membership(other.pod).rules(),
                            other.pod.facts().labels(),
                            otherNode.facts());
        }
    }

    /** {@code before} is the node without this member. */
    record PlacedMember(GroupMember member, NodeView before, Allocation devices) {
        /** What a DRA driver serves is not among the devices, since the scheduler picks those. */
        QuotaHeadroom charge(QuotaHeadroom headroom) {
            QuotaHeadroom rest = headroom.after(devices);
            if (before.draResources().isEmpty()) {
                return rest;
            }
            Demand all = member.pod().demand();
            List<Need> byDra = all.needs().stream()
                    .filter(need -> before.draResources().contains(need.resource()))
                    .toList();
            return rest.afterLeast(new Demand(byDra, all.host(), all.preference()), before.idle());
        }
    }

    private final NodeEvaluator evaluator;
    private final Map<String, NodeView> views;
    private final List<PlacedMember> placed = new ArrayList<>();

    /** By the text of a device affinity, the nodes that hold a partner from outside the group. */
    private final Map<String, Set<String>> outsidePartners = new HashMap<>();

    GroupTrial(NodeEvaluator evaluator, Map<String, NodeView> views) {
        this.evaluator = evaluator;
        this.views = new HashMap<>(views);
    }

    List<PlacedMember> placed() {
        return placed;
    }

    @Override
    public boolean add(GroupMember member, String name) {
        NodeView node = views.get(name);
        PodInfo pod = member.pod();
        if (node == null || !totalsHold(pod, node) || excluded(member, node)) {
            return false;
        }
        QuotaHeadroom headroom = member.headroom();
        for (int i = 0; i < placed.size() && !headroom.balances().isEmpty(); i++) {
            headroom = placed.get(i).charge(headroom);
        }
        PodEvaluation evaluation =
                new PodEvaluation(evaluator, pod, headroom, new Assumptions(false, other -> false, views));
        if (member.sought() || evaluation.isFirstOfItsPartners()) {
            // The emptiest card, since the others must join it there.
            Preference own = pod.demand().preference();
            evaluation = evaluation.asking(new Demand(
                    pod.demand().needs(),
                    pod.demand().host(),
                    new Preference(own.amongNodes(), Strategy.SPREAD, own.numaFirst(), own.linksFirst())));
        }
        if (!(evaluation.place(node, node.offered()) instanceof Allocation devices)) {
            return false;
        }
        placed.add(new PlacedMember(member, node, devices));
        views.put(name, node.with(pod, devices));
        return true;
    }

    @Override
    public Predicate<String> worthTrying(GroupMember member) {
        PodInfo pod = member.pod();
        LabelSelector affinity = pod.selectors().affinity();
        if (affinity == null) {
            return node -> true;
        }
        Set<String> outside = outsidePartners.computeIfAbsent(affinity.text(), text -> nodesWithOutsidePartners(pod));
        Set<String> inside = placed.stream()
                .filter(other -> pod.seeks(other.member().pod()))
                .map(other -> other.before().name())
                .collect(Collectors.toSet());
        return outside.isEmpty() && inside.isEmpty()
                ? node -> pod.seeks(pod)
                : node -> inside.contains(node) || outside.contains(node);
    }

    private Set<String> nodesWithOutsidePartners(PodInfo pod) {
        Set<String> members =
                placed.stream().map(each -> each.member().pod().uid()).collect(Collectors.toSet());
        return views.values().stream()
                .filter(node -> Stream.concat(
                                node.boundPods().stream().map(BoundPod::pod),
                                node.assumedPods().stream().map(AssumedPod::pod))
                        .anyMatch(other -> pod.seeks(other) && !members.contains(other.uid())))
                .map(NodeView::name)
                .collect(Collectors.toSet());
    }

    @Override
    public void removeLast() {
        NodeView before = placed.remove(placed.size() - 1).before();
        views.put(before.name(), before);
    }

    private boolean excluded(GroupMember member, NodeView node) {
        return placed.stream()
                .anyMatch(other -> member.excludes(node, other.member(), other.before())
                        || other.member().excludes(other.before(), member, node));
    }

    private static boolean totalsHold(PodInfo pod, NodeView node) {
        List<PodSpec> specs = Stream.of(
                        Stream.of(pod),
                        node.boundPods().stream().map(BoundPod::pod),
                        node.assumedPods().stream().map(AssumedPod::pod),
                        node.reservationsAgainst(pod).map(AssumedPod::pod))
                .flatMap(pods -> pods)
                .map(each -> each.facts().spec())
                .toList();
        return node.facts().allocatable().keySet().stream()
                .filter(resource -> pod.facts().spec().request(resource) > 0
                        && !node.draResources().contains(resource))
                .allMatch(resource ->
                        specs.stream().mapToLong(spec -> spec.request(resource)).sum()
                                <= node.facts().allocatable(resource));
    }
}
