package io.gpuberth.scheduler.evaluate;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Host;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.NodeCosts;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.cache.PodGroups;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;

/** Starts each pod's evaluation, and remembers the answers for pods that ask for the same. Safe on any thread. */
public final class NodeEvaluator {
    private static final int DEMANDS_REMEMBERED = 128;

    private record CostKey(Demand demand, Policies policies) {}

    private record PreparedNodes(Policies policies, NodeMemo<NodeCosts> memo) {}

    final ClusterCache cache;
    final EventLoop loop;
    final Duration longestHandOffWait;

    private final LoadingCache<Demand, NodeMemo<Optional<Refusal>>> fits = memos();
    private final LoadingCache<CostKey, NodeMemo<Double>> costs = memos();
    private volatile PreparedNodes prepared;

    /** A node ranks below all others while a bind there would wait longer than {@code longestHandOffWait}. */
    public NodeEvaluator(ClusterCache cache, EventLoop loop, Duration longestHandOffWait) {
        this.cache = cache;
        this.loop = loop;
        this.longestHandOffWait = longestHandOffWait;
        this.prepared = new PreparedNodes(cache.policies(), new NodeMemo<>());
    }

    /** Other pods whose binds are under way count against the pod's quota. */
    public PodEvaluation evaluate(PodInfo pod) {
        return new PodEvaluation(this, pod, cache.quotas().headroom(pod), Assumptions.NONE);
    }

    /** For a group from {@link PodGroups#starting}. */
    public GroupSearch search(PodGroup group) {
        return search(group, cache.nodes());
    }

    /** On these nodes alone, which may be hypothetical, such as with victims gone. */
    public GroupSearch search(PodGroup group, Collection<NodeView> nodes) {
        return new GroupSearch(this, group, nodes, other -> false);
    }

    /** For a first member whose turn has come: the other groups that have yet to start are later, and must yield to it. */
    public GroupSearch searchForBind(PodGroup group) {
        return new GroupSearch(
                this,
                group,
                cache.nodes(),
                other -> cache.groups().starting(other).isPresent());
    }

    /** For a bind whose turn has come: the binds that are still under way are later ones, and must yield to it. */
    public PodEvaluation evaluateForBind(PodInfo pod) {
        // But the members of a started group keep their quota from all others.
        PodGroups groups = cache.groups();
        QuotaHeadroom headroom = cache.quotas()
                .headroom(pod, other -> groups.isPromised(other.pod()) && !groups.isPromised(pod), reserved -> true);
        return new PodEvaluation(this, pod, headroom, Assumptions.AT_BIND);
    }

    /** How many of the node's free devices a pod without devices would leave short of CPU or memory. */
    public double stranded(NodeView node, Host request, Host onTheirWay) {
        return nodeCosts(cache.policies(), node, node.offered()).stranded(request, onTheirWay);
    }

    /** The replica's clock. */
    public long nanos() {
        return loop.nanos();
    }

    NodeMemo<Optional<Refusal>> fitMemo(Demand demand) {
        return requireNonNull(fits.get(demand));
    }

    NodeMemo<Double> costMemo(Demand demand, Policies policies) {
        return requireNonNull(costs.get(new CostKey(demand, policies)));
    }

    /** These serve pods of every size, until the cluster's mix of pods changes. */
    @SuppressWarnings("ReferenceEquality") // the policies are the same object until then
    NodeCosts nodeCosts(Policies policies, NodeView node, NodeState state) {
        PreparedNodes known = prepared;
        if (known.policies() != policies) {
            known = new PreparedNodes(policies, new NodeMemo<>());
            prepared = known;
        }
        return known.memo().get(node, state, () -> new NodeCosts(policies, state));
    }

    private static <K, T> LoadingCache<K, NodeMemo<T>> memos() {
        return Caffeine.newBuilder()
                .maximumSize(DEMANDS_REMEMBERED)
                .executor(Runnable::run)
                .build(key -> new NodeMemo<>());
    }
}
