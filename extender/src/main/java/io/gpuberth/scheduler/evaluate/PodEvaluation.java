package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Demand;
import io.gpuberth.model.DeviceAffinity;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.NodeCosts;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One pod against any number of nodes: whether it fits each, and at what cost. For one thread. */
public final class PodEvaluation {
    /** Above any policy's cost. */
    private static final double SLOW_NODE_COST = 1e12;

    private final NodeEvaluator evaluator;
    private final PodInfo pod;
    private final QuotaHeadroom headroom;
    private final Policies policies;
    private final @Nullable Refusal invalid;
    private final Assumptions assumptions;
    private final DeviceAffinityConstraint affinity;
    private final List<Constraint> constraints;

    PodEvaluation(NodeEvaluator evaluator, PodInfo pod, QuotaHeadroom headroom, Assumptions assumptions) {
        this.evaluator = evaluator;
        this.assumptions = assumptions;
        this.affinity = new DeviceAffinityConstraint(pod, evaluator.cache, assumptions);
        this.pod = pod;
        this.headroom = headroom;
        this.policies = evaluator.cache.policies();
        this.invalid = pod.fault().isEmpty() ? null : Refusal.never(Reason.INVALID_POD, "", pod.fault());
        // The first that refuses gives the reason.
        this.constraints = List.of(
                new ScopeConstraint(pod),
                KubeletVersionConstraint.of(pod, evaluator.cache.vendors()),
                new DeviceFitConstraint(pod.demand(), evaluator.fitMemo(pod.demand())),
                new NominatedPodsConstraint(pod),
                new MovedPodConstraint(pod),
                affinity,
                ShareTotalsConstraint.of(pod, evaluator.cache.vendors(), assumptions.absent()),
                new GroupTotalsConstraint(pod, assumptions),
                new HandOffConstraint(pod, evaluator.cache, evaluator.loop),
                new QuotaConstraint(pod, headroom, policies, affinity::demandOn));
    }

    /** The same pod, if it asked for something else. */
    public PodEvaluation asking(Demand demand) {
        return new PodEvaluation(
                evaluator, new PodInfo(pod.facts(), demand, pod.fault(), pod.selectors()), headroom, assumptions);
    }

    /** For states that leave out these pods of a view, such as victims: they neither repel nor attract. The test is asked anew each time. */
    public PodEvaluation without(Predicate<PodInfo> absent) {
        return new PodEvaluation(
                evaluator, pod, headroom, new Assumptions(assumptions.binding(), absent, assumptions.nodes()));
    }

    /** For a plan over several nodes: the pod's partners are looked for on these views, by name, and not on the cache's. */
    public PodEvaluation supposing(Map<String, NodeView> nodes) {
        return new PodEvaluation(
                evaluator, pod, headroom, new Assumptions(assumptions.binding(), assumptions.absent(), nodes));
    }

    /** As if the namespace's quotas left this much. */
    public PodEvaluation within(QuotaHeadroom supposed) {
        return new PodEvaluation(evaluator, pod, supposed, assumptions);
    }

    /** Which of the node's devices the pod may take, because of the pods on them. */
    public DeviceAffinity affinity(NodeView node) {
        return affinity.on(node);
    }

    /** Whether the pod has device affinity, and may go anywhere since it is the first of those that it selects. */
    public boolean isFirstOfItsPartners() {
        return affinity.isFirst();
    }

    public QuotaHeadroom headroom() {
        return headroom;
    }

    /** Whether the quota refuses the pod on every node. */
    public boolean overQuota() {
        if (headroom.checkLeast(pod.demand(), null) == null) {
            return false;
        }
        // A replica costs fewer cores than the whole card that the pod would get elsewhere.
        boolean takesReplicas = pod.demand().needs().stream()
                .anyMatch(need -> need.asks().get(0).acceptsWhole());
        return !takesReplicas
                || evaluator.cache.nodes().stream()
                        .map(NodeView::idle)
                        .noneMatch(node -> node.hasReplicas() && headroom.checkLeast(pod.demand(), node) == null);
    }

    /** Whether there is no refusal. It need not find the first one, so it makes the cheapest check first. */
    public boolean fits(NodeView node) {
        return headroom.checkLeast(pod.demand(), node.idle()) == null && refusal(node) == null;
    }

    /** Why the pod does not fit the node, or null when it does. Null stands for a node that is not known. */
    public @Nullable Refusal refusal(@Nullable NodeView node) {
        if (node == null) {
            return invalid != null || !pod.managed() ? invalid : Refusal.never(Reason.UNKNOWN_NODE, "");
        }
        return refusal(node, node.offeredTo(pod));
    }

    /** As if the node's devices held what {@code state} says. */
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        if (usesDra(node) && node.served() && invalid == null) {
            DraConstraint dra = new DraConstraint(pod, headroom);
            Refusal byDra = dra.refusal(node, state);
            if (byDra == null && affinity.on(node).partners() != null) {
                byDra = Refusal.never(
                        Reason.DEVICE_AFFINITY, pod.demand().needs().get(0).resource());
            }
            return byDra != null ? byDra : besideDra(node).refusal(node, state);
        }
        Refusal refusal = invalid;
        for (int i = 0; refusal == null && i < constraints.size(); i++) {
            refusal = constraints.get(i).refusal(node, state);
        }
        return refusal;
    }

    /** The devices that the pod would get in that state. */
    public Outcome place(NodeView node, NodeState state) {
        Refusal refusal = refusal(node, state);
        return refusal != null
                ? refusal
                : policies.place(
                        node.withReservations(state, pod),
                        besideDra(node).affinity.demandOn(node));
    }

    /** Whether the scheduler would get some of the pod's devices from a DRA driver on this node. */
    public boolean usesDra(NodeView node) {
        return !node.draResources().isEmpty()
                && pod.demand().needs().stream()
                        .anyMatch(need -> node.draResources().contains(need.resource()));
    }

    private PodEvaluation besideDra(NodeView node) {
        return usesDra(node) ? asking(new DraConstraint(pod, headroom).rest(node)) : this;
    }

    /** Lower is better. A node that is not known, or whose devices have no room, costs infinitely much. */
    public double[] costs(List<? extends @Nullable NodeView> nodes) {
        NodeMemo<Double> memo = evaluator.costMemo(pod.demand(), policies);
        return nodes.stream()
                .mapToDouble(node -> node == null || !node.served() ? Double.POSITIVE_INFINITY : cost(node, memo))
                .toArray();
    }

    private double cost(NodeView node, NodeMemo<Double> memo) {
        if (usesDra(node)) {
            return besideDra(node).costs(List.of(node))[0];
        }

        // A packing policy would otherwise queue more pods behind a slow kubelet than it admits in time.
        long wait = node.handOffs().isClear()
                ? node.handOffs().waitNanos()
                : node.handOffs().waitNanos(pod.demand(), evaluator.loop.nanos());
        if (wait > evaluator.longestHandOffWait.toNanos()) {
            return SLOW_NODE_COST + wait;
        }
        NodeState state = node.withReservations(node.offeredTo(pod), pod);
        if (affinity.appliesTo(node)) {
            return policies.cost(state, affinity.demandOn(node));
        }
        return memo.get(
                node,
                state,
                () -> NodeCosts.speedsUp(policies, pod.demand())
                        ? evaluator.nodeCosts(policies, node, state).of(pod.demand())
                        : policies.cost(state, pod.demand()));
    }
}
