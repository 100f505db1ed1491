package io.gpuberth.inventory;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.gpuberth.cluster.Loop;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.vendor.InitShares;
import io.gpuberth.vendor.KnownPod;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Says whether a pod fits a node and at what cost, from memory alone. Safe on any thread. */
public final class Judge {
    private static final int DEMANDS_REMEMBERED = 128;

    /** Above any policy's cost. */
    private static final double CROWDED = 1e12;

    /** The plan is there only once a quota has had to be checked against it. */
    private record Verdict(
            long stamp, @Nullable Refusal refusal, @Nullable Allocation plan) {}

    private record Cost(long stamp, Policies policies, double cost) {}

    /** Answers by node index, valid while the stamp matches. Threads may race: each entry is whole and immutable. */
    private static final class Memo {
        volatile @Nullable Verdict[] verdicts = new Verdict[0];
        volatile @Nullable Cost[] costs = new Cost[0];
    }

    private final Inventory inventory;
    private final Loop loop;
    private final Duration patience;
    private final LoadingCache<Demand, Memo> memos = Caffeine.newBuilder()
            .maximumSize(DEMANDS_REMEMBERED)
            .executor(Runnable::run)
            .build(demand -> new Memo());

    /** A node ranks below all others while a bind there would wait longer than {@code patience}. */
    public Judge(Inventory inventory, Loop loop, Duration patience) {
        this.inventory = inventory;
        this.loop = loop;
        this.patience = patience;
    }

    public Hearing hear(KnownPod pod) {
        return new Hearing(pod);
    }

    /** One pod against any number of nodes. For one thread. */
    public final class Hearing {
        private final KnownPod pod;
        private final Policies policies = inventory.policies();
        private final Quotas.Headroom headroom;

        /** Whether the quota could refuse the pod on some node. */
        private final boolean nearQuota;

        private final Memo memo;
        private final @Nullable Refusal invalid;
        private final InitShares initShares;

        private Hearing(KnownPod pod) {
            this.pod = pod;
            this.headroom = inventory.quotas().headroom(pod, true);
            this.nearQuota = !headroom.covers(pod.demand(), null);
            this.memo = requireNonNull(memos.get(pod.demand()));
            this.invalid = pod.fault().isEmpty() ? null : Refusal.never(Reason.INVALID_POD, "", pod.fault());
            this.initShares = InitShares.of(pod, inventory.vendors());
        }

        public Quotas.Headroom headroom() {
            return headroom;
        }

        /** Whether the quota refuses the pod on every node. */
        public boolean overQuota() {
            return nearQuota && headroom.checkLeast(pod.demand(), null) != null;
        }

        /** Whether there is no refusal. It need not find the first one, so it makes the cheapest check first. */
        public boolean fits(NodeSlot slot) {
            return !(nearQuota && headroom.checkLeast(pod.demand(), slot.view().idle()) != null)
                    && refusal(slot) == null;
        }

        /** {@link #refusal(NodeSlot)} for each. */
        public @Nullable Refusal[] refusals(@Nullable NodeSlot[] slots) {
            @Nullable Refusal[] refusals = new Refusal[slots.length];
            @Nullable
            Verdict[] verdicts = invalid == null && !initShares.any() && !nearQuota ? memo.verdicts : new Verdict[0];
            for (int i = 0; i < slots.length; i++) {
                NodeSlot slot = slots[i];
                Verdict known = slot != null && slot.index() < verdicts.length ? verdicts[slot.index()] : null;
                refusals[i] = slot != null && known != null && known.stamp() == slot.quietStamp()
                        ? known.refusal()
                        : refusal(slot);
            }
            return refusals;
        }

        /** Why the pod does not fit the node, or null when it does. A null slot is an unknown node. */
        public @Nullable Refusal refusal(@Nullable NodeSlot slot) {
            if (slot == null) {
                return invalid != null || !pod.managed() ? invalid : Refusal.never(Reason.UNKNOWN_NODE, "");
            }
            NodeView view = slot.view();
            if (invalid != null || initShares.any() || !view.quiet()) {
                return refusal(view);
            }
            @Nullable Verdict[] verdicts = memo.verdicts;
            if (slot.index() >= verdicts.length) {
                verdicts = Arrays.copyOf(verdicts, 2 * slot.index() + 1);
                memo.verdicts = verdicts;
            }
            Verdict verdict = verdicts[slot.index()];
            if (verdict == null || verdict.stamp() != view.stamp()) {
                verdict = new Verdict(view.stamp(), Fit.check(view.offered(), pod.demand()), null);
                verdicts[slot.index()] = verdict;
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
                verdicts[slot.index()] = new Verdict(view.stamp(), null, plan);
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
            Refusal held = view.lanes().isClear()
                    ? null
                    : view.lanes().refusal(pod.demand(), inventory.lanes(pod, view), loop.nanos());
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
        public double[] costs(@Nullable NodeSlot[] slots) {
            double[] costs = new double[slots.length];
            @Nullable Cost[] remembered = memo.costs;
            for (int i = 0; i < slots.length; i++) {
                NodeSlot slot = slots[i];
                Cost known = slot != null && slot.index() < remembered.length ? remembered[slot.index()] : null;
                costs[i] = slot != null
                                && known != null
                                && known.stamp() == slot.quietStamp()
                                && known.policies() == policies
                        ? known.cost()
                        : costAfresh(slot);
            }
            return costs;
        }

        private double costAfresh(@Nullable NodeSlot slot) {
            if (slot == null) {
                return Double.POSITIVE_INFINITY;
            }
            NodeView view = slot.view();
            if (!view.quiet()) {
                return cost(view);
            }
            @Nullable Cost[] costs = memo.costs;
            if (slot.index() >= costs.length) {
                costs = Arrays.copyOf(costs, 2 * slot.index() + 1);
                memo.costs = costs;
            }
            double cost = policies.cost(view.offered(), pod.demand());
            costs[slot.index()] = new Cost(view.stamp(), policies, cost);
            return cost;
        }

        public double cost(NodeView view) {
            // A packing policy would otherwise queue more pods behind a slow kubelet than it admits in time.
            long wait = view.lanes().waitNanos(pod.demand(), loop.nanos());
            return wait > patience.toNanos()
                    ? CROWDED + wait
                    : policies.cost(view.withReservations(view.offeredTo(pod), pod), pod.demand());
        }
    }
}
