package io.gpuberth.scheduler.evaluate;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.gpuberth.device.InitShares;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.NodeViewRef;
import io.gpuberth.scheduler.cache.Quotas;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Says whether a pod fits a node and at what cost, from memory alone. Safe on any thread. */
public final class NodeEvaluator {
    private static final int DEMANDS_REMEMBERED = 128;

    /** Above any policy's cost. */
    private static final double CROWDED = 1e12;

    /** The plan is there only once a quota has had to be checked against it. */
    private record Verdict(
            long generation,
            @Nullable Refusal refusal,
            @Nullable Allocation plan) {}

    private record Cost(long generation, Policies policies, double cost) {}

    /** Answers by node index, valid while the stamp matches. Threads may race: each entry is whole and immutable. */
    private static final class Memo {
        volatile @Nullable Verdict[] verdicts = new Verdict[0];
        volatile @Nullable Cost[] costs = new Cost[0];
    }

    private final ClusterCache cache;
    private final EventLoop loop;
    private final Duration patience;
    private final LoadingCache<Demand, Memo> memos = Caffeine.newBuilder()
            .maximumSize(DEMANDS_REMEMBERED)
            .executor(Runnable::run)
            .build(demand -> new Memo());

    /** A node ranks below all others while a bind there would wait longer than {@code patience}. */
    public NodeEvaluator(ClusterCache cache, EventLoop loop, Duration patience) {
        this.cache = cache;
        this.loop = loop;
        this.patience = patience;
    }

    public PodEvaluation hear(PodInfo pod) {
        return new PodEvaluation(pod);
    }

    /** One pod against any number of nodes. For one thread. */
    public final class PodEvaluation {
        private final PodInfo pod;
        private final Policies policies = cache.policies();
        private final Quotas.Headroom headroom;

        /** Whether the quota could refuse the pod on some node. */
        private final boolean nearQuota;

        private final Memo memo;
        private final @Nullable Refusal invalid;
        private final InitShares initShares;

        private PodEvaluation(PodInfo pod) {
            this.pod = pod;
            this.headroom = cache.quotas().headroom(pod, true);
            this.nearQuota = !headroom.covers(pod.demand(), null);
            this.memo = requireNonNull(memos.get(pod.demand()));
            this.invalid = pod.fault().isEmpty() ? null : Refusal.never(Reason.INVALID_POD, "", pod.fault());
            this.initShares = InitShares.of(pod, cache.vendors());
        }

        public Quotas.Headroom headroom() {
            return headroom;
        }

        /** Whether the quota refuses the pod on every node. */
        public boolean overQuota() {
            return nearQuota && headroom.checkLeast(pod.demand(), null) != null;
        }

        /** Whether there is no refusal. It need not find the first one, so it makes the cheapest check first. */
        public boolean fits(NodeViewRef ref) {
            return !(nearQuota && headroom.checkLeast(pod.demand(), ref.view().idle()) != null) && refusal(ref) == null;
        }

        /** {@link #refusal(NodeSlot)} for each. */
        public @Nullable Refusal[] refusals(@Nullable NodeViewRef[] refs) {
            @Nullable Refusal[] refusals = new Refusal[refs.length];
            @Nullable
            Verdict[] verdicts = invalid == null && !initShares.any() && !nearQuota ? memo.verdicts : new Verdict[0];
            for (int i = 0; i < refs.length; i++) {
                NodeViewRef ref = refs[i];
                Verdict known = ref != null && ref.index() < verdicts.length ? verdicts[ref.index()] : null;
                refusals[i] = ref != null && known != null && known.generation() == ref.idleGeneration()
                        ? known.refusal()
                        : refusal(ref);
            }
            return refusals;
        }

        /** Why the pod does not fit the node, or null when it does. A null slot is an unknown node. */
        public @Nullable Refusal refusal(@Nullable NodeViewRef ref) {
            if (ref == null) {
                return invalid != null || !pod.managed() ? invalid : Refusal.never(Reason.UNKNOWN_NODE, "");
            }
            NodeView view = ref.view();
            if (invalid != null || initShares.any() || !view.noBindInFlight()) {
                return refusal(view);
            }
            @Nullable Verdict[] verdicts = memo.verdicts;
            if (ref.index() >= verdicts.length) {
                verdicts = Arrays.copyOf(verdicts, 2 * ref.index() + 1);
                memo.verdicts = verdicts;
            }
            Verdict verdict = verdicts[ref.index()];
            if (verdict == null || verdict.generation() != view.generation()) {
                verdict = new Verdict(view.generation(), Fit.check(view.offered(), pod.demand()), null);
                verdicts[ref.index()] = verdict;
            }
            if (verdict.refusal() != null || !nearQuota || headroom.covers(pod.demand(), view.idle())) {
                return verdict.refusal();
            }
            Refusal overQuota = headroom.checkLeast(pod.demand(), view.idle());
            if (overQuota != null) {
                return overQuota;
            }
            Allocation plan = verdict.plan();
            if (plan == null) {
                plan = (Allocation) policies.place(view.offered(), pod.demand());
                verdicts[ref.index()] = new Verdict(view.generation(), null, plan);
            }
            return headroom.check(plan);
        }

        public @Nullable Refusal refusal(NodeView view) {
            return refusal(view, view.offeredTo(pod));
        }

        /** As if the node's pods and claims were those of {@code offered}. */
        public @Nullable Refusal refusal(NodeView view, NodeState offered) {
            Refusal refusal = invalid != null ? invalid : initShares.on(view.facts(), Fit.check(offered, pod.demand()));
            if (refusal != null || !pod.managed()) {
                return refusal;
            }
            Refusal reserved =
                    view.reservations().isEmpty() ? null : Fit.check(view.withReservations(offered, pod), pod.demand());
            if (reserved != null) {
                return reserved.reason() == Reason.SEARCH_LIMIT
                        ? reserved
                        : Refusal.busy(Reason.RESERVED, reserved.resource());
            }
            Refusal held = view.handOffs().isClear()
                    ? null
                    : view.handOffs().refusal(pod.demand(), cache.lanes(pod, view), loop.nanos());
            if (held != null || !nearQuota || headroom.covers(pod.demand(), offered)) {
                return held;
            }
            Refusal overQuota = headroom.checkLeast(pod.demand(), offered);
            return overQuota == null && policies.place(offered, pod.demand()) instanceof Allocation plan
                    ? headroom.check(plan)
                    : overQuota;
        }

        /** Lower is better; infinite for a node that is not to be scored. */
        @SuppressWarnings("ReferenceEquality") // the policies are the same object until the mix changes
        public double[] costs(@Nullable NodeViewRef[] refs) {
            double[] costs = new double[refs.length];
            @Nullable Cost[] remembered = memo.costs;
            for (int i = 0; i < refs.length; i++) {
                NodeViewRef ref = refs[i];
                Cost known = ref != null && ref.index() < remembered.length ? remembered[ref.index()] : null;
                costs[i] = ref != null
                                && known != null
                                && known.generation() == ref.idleGeneration()
                                && known.policies() == policies
                        ? known.cost()
                        : costAfresh(ref);
            }
            return costs;
        }

        private double costAfresh(@Nullable NodeViewRef ref) {
            if (ref == null) {
                return Double.POSITIVE_INFINITY;
            }
            NodeView view = ref.view();
            if (!view.noBindInFlight()) {
                return cost(view);
            }
            @Nullable Cost[] costs = memo.costs;
            if (ref.index() >= costs.length) {
                costs = Arrays.copyOf(costs, 2 * ref.index() + 1);
                memo.costs = costs;
            }
            double cost = policies.cost(view.offered(), pod.demand());
            costs[ref.index()] = new Cost(view.generation(), policies, cost);
            return cost;
        }

        public double cost(NodeView view) {
            // A packing policy would otherwise queue more pods behind a slow kubelet than it admits in time.
            long wait = view.handOffs().waitNanos(pod.demand(), loop.nanos());
            return wait > patience.toNanos()
                    ? CROWDED + wait
                    : policies.cost(view.withReservations(view.offeredTo(pod), pod), pod.demand());
        }
    }
}
