package io.gpuberth.scheduler.evaluate;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.quota.QuotaResource;
import io.gpuberth.model.room.DevicePod;
import io.gpuberth.model.room.MoveRules;
import io.gpuberth.model.room.PlannedMove;
import io.gpuberth.model.room.PlannedNode;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a pod may go in a plan: by the scheduler's own checks, and by every {@link Constraint}. Pods go by UID. */
final class MoveTargets implements MoveRules {
    /** What is worked out once for a pod. */
    private record PreparedPod(NodeMatcher matcher, Predicate<NodeFacts> repelling, List<String> resources) {}

    private final NodeEvaluator evaluator;
    private final Manifests manifests;
    private final RepellingPods repellingPods;
    private final Map<String, NodeView> nodes = new HashMap<>();
    private final Map<String, BoundPod> pods = new HashMap<>();
    private final Map<String, PreparedPod> prepared = new HashMap<>();

    MoveTargets(NodeEvaluator evaluator, List<NodeView> allNodes, Manifests manifests) {
        this.evaluator = evaluator;
        this.manifests = manifests;
        repellingPods = new RepellingPods(allNodes, manifests);
        for (NodeView node : allNodes) {
            nodes.put(node.name(), node);
            node.boundPods().forEach(bound -> pods.put(bound.pod().uid(), bound));
        }
    }

    void addWaiting(PodInfo pod) {
        pods.put(pod.uid(), new BoundPod(pod, Allocation.NONE, List.of(), ""));
    }

    PodInfo pod(String uid) {
        return requireNonNull(pods.get(uid)).pod();
    }

    @Override
    public boolean accepts(String uid, String name) {
        NodeFacts node = requireNonNull(nodes.get(name)).facts();
        PreparedPod pod = prepared.computeIfAbsent(uid, this::prepare);
        return node.ready()
                && !node.cordoned()
                && node.allocatable().keySet().containsAll(pod.resources())
                && pod.matcher().matches(node)
                && !pod.repelling().test(node);
    }

    @Override
    public @Nullable Allocation place(DevicePod planned, PlannedNode node, List<PlannedMove> earlier) {
        PodInfo pod = pod(planned.id());
        NodeView view = supposing(node);
        PodEvaluation evaluation = new PodEvaluation(
                evaluator,
                pod,
                headroom(pod, earlier),
                new Assumptions(false, other -> false, Map.of(view.name(), view)));
        return !evaluation.usesDra(view)
                        && totalsHold(view, pod)
                        && evaluation.place(view, node.state()) instanceof Allocation devices
                ? devices
                : null;
    }

    private PreparedPod prepare(String uid) {
        PodFacts pod = pod(uid).facts();
        List<String> resources = pod.spec().requests().keySet().stream()
                .filter(resource -> pod.spec().request(resource) > 0
                        && !evaluator.cache.vendors().manages(resource))
                .toList();
        return new PreparedPod(
                new NodeMatcher(manifests.find(pod.ref()).orElseThrow().path("spec")),
                repellingPods.repelling(pod),
                resources);
    }

    private NodeView supposing(PlannedNode node) {
        NodeView view = requireNonNull(nodes.get(node.name()));
        Map<String, DevicePod> arrived = new LinkedHashMap<>();
        node.pods().forEach(pod -> arrived.put(pod.id(), pod));
        view.assumedPods().forEach(assumed -> arrived.remove(assumed.pod().uid()));
        view.reservations().forEach(assumed -> arrived.remove(assumed.pod().uid()));
        Set<String> gone = new HashSet<>();
        for (BoundPod bound : view.boundPods()) {
            DevicePod planned = arrived.get(bound.pod().uid());
            if (planned != null && planned.allocation().equals(bound.allocation())) {
                arrived.remove(planned.id());
            } else if (bound.pod().managed()) {
                gone.add(bound.pod().uid());
            }
        }
        view = gone.isEmpty() ? view : view.without(gone);
        for (DevicePod pod : arrived.values()) {
            view = view.with(pod(pod.id()), pod.allocation());
        }
        return view;
    }

    /** The pods on their way count as if they were bound. */
    private static boolean totalsHold(NodeView node, PodInfo pod) {
        NodeView full = node;
        for (AssumedPod coming : Stream.concat(node.assumedPods().stream(), node.reservations().stream())
                .toList()) {
            full = full.with(coming.pod(), coming.plan());
        }
        return full.lacking(pod).isEmpty();
    }

    /** The pod gives back what it holds. An earlier move to a larger card may have taken more. */
    private QuotaHeadroom headroom(PodInfo pod, List<PlannedMove> earlier) {
        Map<QuotaResource, QuotaHeadroom.Balance> balances =
                new LinkedHashMap<>(evaluator.cache.quotas().headroom(pod).balances());
        balances.replaceAll((resource, balance) -> {
            long change = -resource.charge(requireNonNull(pods.get(pod.uid())).allocation());
            for (PlannedMove move : earlier) {
                BoundPod moved = requireNonNull(pods.get(move.pod()));
                if (moved.pod().facts().namespace().equals(pod.facts().namespace())) {
                    change += Math.max(0, resource.charge(move.devices()) - resource.charge(moved.allocation()));
                }
            }
            return new QuotaHeadroom.Balance(balance.used() + change, balance.left() - change);
        });
        return new QuotaHeadroom(balances);
    }
}
