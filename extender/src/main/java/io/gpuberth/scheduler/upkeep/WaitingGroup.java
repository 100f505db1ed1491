package io.gpuberth.scheduler.upkeep;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.AffinitySelectors;
import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.device.Vendors;
import io.gpuberth.kube.Controller;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.scaleup.UnplacedPods;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Waiting pods that are alike, and where they could go.
 *
 * @param newNode selects the new nodes that would take one
 */
record WaitingGroup(List<PodInfo> pods, SchedulingRules rules, NewNodeAffinity newNode, UnplacedPods unplaced) {
    /** The node has room, and will take the pod once the trouble has passed. The planner judges quota itself. */
    private static final Set<Reason> PASSING = Set.of(Reason.HAND_OFF_STALLED, Reason.ADMISSION_FAILED, Reason.QUOTA);

    /** These come from the pods on a node, which its copy would not have. */
    private static final Set<Reason> NOT_COPIED = Set.of(Reason.RESERVED, Reason.SHARE_TOTAL);

    private static final String KARPENTER_POOL = "karpenter.sh/nodepool";

    /** @param kinds one pod of each group that is planned, in the order of the plan */
    static WaitingGroup survey(
            List<PodInfo> pods,
            WaitingPods.PodLikeness likeness,
            List<PodInfo> kinds,
            NodeTemplates templates,
            ClusterCache cache,
            NodeEvaluator evaluator) {
        PodInfo pod = pods.get(0);
        PodEvaluation evaluation = evaluator.evaluate(pod);
        SchedulingRules rules = likeness.rules();
        QuotaHeadroom headroom = likeness.headroom();
        NodeMatcher matcher = new NodeMatcher(rules.nodeRules());
        List<NodeMatcher> volumes =
                rules.volumeRules().stream().map(NodeMatcher::new).toList();
        List<NodeView> cluster = Stream.concat(cache.nodes().stream(), cache.outsideNodes().stream())
                .toList();
        List<SelectorRequirement> topology = rules.topology().stream()
                .flatMap(rule -> rule.requirements(cluster, matcher).stream())
                .toList();
        NewNodeAffinity affinity = rules.newNode()
                .and(NewNodeAffinity.of(cache.nodeSelector().requirements()))
                .and(NewNodeAffinity.of(topology));

        // The planner judges device affinity, since the partner may be a pod that waits too.
        PodEvaluation alone = evaluator.evaluate(new PodInfo(
                pod.facts(),
                pod.demand(),
                pod.fault(),
                new AffinitySelectors(null, pod.selectors().antiAffinity())));
        // A new node has no pod that repels.
        PodEvaluation onCopy = alone.without(other -> true);
        KeptCapacity kept = new KeptCapacity(cache);
        List<NodeView> withRoom = new ArrayList<>();
        List<NodeView> copies = new ArrayList<>();
        for (NodeView cached : templates.nodes) {
            NodeView node = kept.on(cached);
            if (!isLargeEnough(node.facts(), pod, cache.vendors())) {
                continue;
            }
            if (matcher.matches(node.facts())
                    && volumes.stream().allMatch(volume -> volume.selects(node.facts()))
                    && SelectorRequirement.allHold(topology, node.facts().labels())
                    && hasRoom(alone.refusal(node, node.offered()))
                    && node.lacking(pod).isEmpty()
                    && (rules.hostPorts().isEmpty() || !hasSibling(node, pod))) {
                withRoom.add(node);
            }
            NodeState empty = requireNonNull(templates.emptyCopies.get(node.name()));
            if (affinity.matches(node.facts())
                    && NodeTemplates.toleratesCopyOf(node.facts(), matcher)
                    && empty.free().holds(pod.demand().host())
                    && !pod.isPinnedToDevices()
                    && copyHasRoom(onCopy.refusal(node, empty))
                    && headroom.checkLeast(pod.demand(), empty) == null) {
                copies.add(node);
            }
        }
        Set<String> names = isPlainToAutoscalers(pod, copies, cache.vendors())
                ? Set.of()
                : copies.stream().map(NodeView::name).collect(Collectors.toSet());
        // Where the next pod may go is known only once this one is placed.
        int count = rules.topology().stream().anyMatch(TopologyRule::closesDomains) ? 1 : pods.size();
        NewNodeAffinity newNode = affinity.and(templates.like(copies));
        Map<String, UnplacedPods.Room> room = new HashMap<>();
        for (NodeView node : withRoom) {
            room.put(
                    node.name(),
                    new UnplacedPods.Room(
                            node.withReservations(node.offered(), pod),
                            evaluation.affinity(node),
                            newNode.matches(node.facts()) && !InUseLabeller.isInUse(node)));
        }
        UnplacedPods.Ties ties = new UnplacedPods.Ties(
                likeness.group(),
                positions(kinds, pod::seeks),
                positions(kinds, pod::avoids),
                pod.selectors().affinity() != null && !evaluation.isFirstOfItsPartners());
        return new WaitingGroup(
                pods,
                rules,
                newNode,
                new UnplacedPods(
                        count, pod.demand(), pod.facts().namespace(), headroom, room, names, rules.apart(), ties));
    }

    private static Set<Integer> positions(List<PodInfo> kinds, Predicate<PodInfo> test) {
        return IntStream.range(0, kinds.size())
                .filter(i -> test.test(kinds.get(i)))
                .boxed()
                .collect(Collectors.toSet());
    }

    private static boolean hasRoom(@Nullable Refusal refusal) {
        return refusal == null || PASSING.contains(refusal.reason());
    }

    private static boolean copyHasRoom(@Nullable Refusal refusal) {
        return refusal == null || hasRoom(refusal) || NOT_COPIED.contains(refusal.reason());
    }

    /** The cache keeps no ports, but the pods of one controller have the same. */
    private static boolean hasSibling(NodeView node, PodInfo pod) {
        Controller controller = pod.facts().controller();
        return controller != null
                && node.boundPods().stream()
                        .anyMatch(bound -> controller.equals(bound.pod().facts().controller()));
    }

    /**
     * The scheduler's own checks refused the pod, so the autoscaler adds a node by itself, and a request could add two.
     * cluster-autoscaler copies a node with its share totals, whereas Karpenter knows only the instance type.
     */
    private static boolean isPlainToAutoscalers(PodInfo pod, List<NodeView> copies, Vendors vendors) {
        return !RefusalMessages.areQuotedOn(pod.facts())
                && copies.stream()
                        .map(NodeView::facts)
                        .anyMatch(node -> pod.facts().spec().requests().entrySet().stream()
                                .allMatch(request -> request.getValue() <= node.allocatable(request.getKey())
                                        && !(node.labels().containsKey(KARPENTER_POOL)
                                                && isShare(request.getKey(), vendors))));
    }

    private static boolean isLargeEnough(NodeFacts node, PodInfo pod, Vendors vendors) {
        return pod.facts().spec().requests().entrySet().stream()
                .allMatch(request ->
                        request.getValue() <= node.allocatable(request.getKey()) || isShare(request.getKey(), vendors));
    }

    private static boolean isShare(String resource, Vendors vendors) {
        return vendors.resources().stream()
                .anyMatch(managed ->
                        managed.name().equals(resource) && managed.role() != ManagedResource.Role.ADVERTISED);
    }
}
