package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Demand;
import io.gpuberth.model.DeviceAffinity;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.Neighbour;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pod shares cards with its partners, the pods that its device affinity selects, and with no pod that it avoids.
 * A pod that selects itself may go anywhere while it has no partner on any node.
 */
final class DeviceAffinityConstraint implements Constraint {
    private final PodInfo pod;
    private final ClusterCache cache;
    private final Assumptions assumptions;

    /** Up to two nodes with partners, which is enough to tell whether there is one besides any given node. */
    private @Nullable Set<String> partnerNodes;

    DeviceAffinityConstraint(PodInfo pod, ClusterCache cache, Assumptions assumptions) {
        this.pod = pod;
        this.cache = cache;
        this.assumptions = assumptions;
    }

    @Override
    public @Nullable Refusal refusal(NodeView node, NodeState state) {
        return appliesTo(node) ? on(node).check(node.withReservations(state, pod), pod.demand()) : null;
    }

    /** The pod's demand, less the node's devices that it may not take. */
    Demand demandOn(NodeView node) {
        return appliesTo(node) ? on(node).narrow(node.idle(), pod.demand()) : pod.demand();
    }

    boolean appliesTo(NodeView node) {
        return node.repels()
                || !pod.selectors().isEmpty()
                || !node.reservations().isEmpty();
    }

    /** Whether the pod is the first of those that select one another. */
    boolean isFirst() {
        return pod.seeks(pod) && partnerNodes().isEmpty();
    }

    DeviceAffinity on(NodeView node) {
        List<Neighbour> bound = others(node.boundPods().stream().map(Neighbour::of));
        List<Neighbour> placed =
                others(Stream.concat(bound.stream(), node.assumedPods().stream().map(Neighbour::of)));
        List<Neighbour> all = others(
                Stream.concat(placed.stream(), node.reservationsAgainst(pod).map(Neighbour::of)));
        List<DeviceAffinity.DeviceUse> avoided = Neighbour.uses(all, pod::avoids);
        if (pod.selectors().affinity() == null) {
            return new DeviceAffinity(null, avoided);
        }
        boolean mustJoin = !pod.seeks(pod) || partnerNodes().stream().anyMatch(name -> !name.equals(node.name()));
        List<DeviceAffinity.DeviceUse> boundPartners = Neighbour.uses(bound, pod::seeks);
        if (assumptions.binding() && (mustJoin || !boundPartners.isEmpty())) {
            // A partner that is only on its way may never come.
            return new DeviceAffinity(boundPartners, avoided);
        }
        boolean first = !mustJoin
                && Neighbour.uses(isNominated() ? placed : all, pod::seeks).isEmpty();
        return new DeviceAffinity(first ? null : Neighbour.uses(placed, pod::seeks), avoided);
    }

    private List<Neighbour> others(Stream<Neighbour> neighbours) {
        return neighbours.filter(each -> counts(each.pod())).toList();
    }

    private boolean counts(PodInfo other) {
        return !other.uid().equals(pod.uid()) && !assumptions.absent().test(other);
    }

    /** Two nominated pods would otherwise wait for each other. */
    private boolean isNominated() {
        return !RoomPlan.nominatedNode(pod.facts()).isEmpty();
    }

    /** Bound pods come from the pod watch, which may know of a node that the node watch has yet to show. */
    private Set<String> partnerNodes() {
        if (partnerNodes == null) {
            Predicate<PodInfo> partner = other -> pod.seeks(other) && counts(other);
            Map<String, NodeView> supposed = assumptions.nodes();
            Stream<String> inPlan = supposed.values().stream()
                    .filter(node ->
                            node.boundPods().stream().map(BoundPod::pod).anyMatch(partner) || expects(node, partner))
                    .map(NodeView::name);
            Stream<String> expecting = cache.nodes().stream()
                    .filter(node -> expects(node, partner))
                    .map(NodeView::name);
            Stream<String> running = cache.pods().stream()
                    .filter(other -> other.facts().bound() && partner.test(other))
                    .map(other -> other.facts().node());
            partnerNodes = Stream.concat(
                            inPlan, Stream.concat(expecting, running).filter(name -> !supposed.containsKey(name)))
                    .distinct()
                    .limit(2)
                    .collect(Collectors.toSet());
        }
        return partnerNodes;
    }

    private boolean expects(NodeView node, Predicate<PodInfo> partner) {
        return !assumptions.binding()
                && !node.noBindInFlight()
                && Stream.concat(
                                node.assumedPods().stream(),
                                isNominated() ? Stream.<AssumedPod>empty() : node.reservationsAgainst(pod))
                        .map(AssumedPod::pod)
                        .anyMatch(partner);
    }
}
