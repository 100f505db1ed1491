package io.gpuberth.scheduler.cache;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.BadInput;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Shortfall;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.quota.QuotaResource;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The running total of one resource under one quota. Safe on any thread. */
final class QuotaAccount {
    /**
     * What counts against quotas on one node.
     *
     * @param view null for a node that is not in the cache: the node watch may be behind the pod watch
     * @param outsideView bound pods that the view does not hold
     */
    record NodePods(@Nullable NodeView view, List<PodInfo> outsideView) {
        static final NodePods NONE = new NodePods(null, List.of());
    }

    private record AssumedCharge(AssumedPod assumed, long amount) {}

    final ShareQuota quota;
    final QuotaResource resource;

    /** In the pool's unit. */
    private final long hard;

    /** By node and UID. Only the loop changes it. */
    private final Map<String, Map<String, Long>> boundByNode = new HashMap<>();

    private final Map<String, List<AssumedCharge>> assumedByNode = new HashMap<>();
    private final Map<String, List<AssumedCharge>> reservedByNode = new HashMap<>();
    private long bound;

    QuotaAccount(ShareQuota quota, ManagedResource resource) {
        this.quota = quota;
        this.resource = new QuotaResource(
                resource.name(),
                resource.pool(),
                resource.role() == ManagedResource.Role.MEMORY ? Shortfall.Unit.MEMORY : Shortfall.Unit.CORES,
                resource.otherPools());
        // A limit too large to multiply is as good as none.
        this.hard = Math.min(quota.hard().getOrDefault(resource.name(), 0L), Long.MAX_VALUE / resource.factor())
                * resource.factor();
    }

    boolean limits(PodInfo pod) {
        return quota.covers(pod.facts()) && pod.demand().needs().stream().anyMatch(resource::limits);
    }

    synchronized QuotaHeadroom.Balance balance(Predicate<AssumedPod> assumed, Predicate<AssumedPod> reserved) {
        // A pod that is moving stands in for its replacement, which takes over its charge.
        long used = used(assumed) + sum(reservedByNode, reserved.and(room -> !isCharged(room.pod(), assumed)));
        return new QuotaHeadroom.Balance(used, hard - used);
    }

    synchronized long used(Predicate<AssumedPod> counted) {
        return bound + sum(assumedByNode, counted);
    }

    private boolean isCharged(PodInfo pod, Predicate<AssumedPod> assumed) {
        return boundByNode.getOrDefault(pod.facts().node(), Map.of()).containsKey(pod.uid())
                || sum(assumedByNode, assumed.and(other -> AssumedPod.standsFor(pod, other.pod()))) > 0;
    }

    private static long sum(Map<String, List<AssumedCharge>> byNode, Predicate<AssumedPod> counted) {
        long sum = 0;
        for (List<AssumedCharge> charges : byNode.values()) {
            for (AssumedCharge each : charges) {
                sum += counted.test(each.assumed()) ? each.amount() : 0;
            }
        }
        return sum;
    }

    void setNode(String name, NodePods pods) {
        Map<String, Long> before = boundByNode.getOrDefault(name, Map.of());
        Map<String, Long> held = new HashMap<>();

        NodeView view = pods.view();
        if (view != null) {
            for (BoundPod boundPod : view.boundPods()) {
                if (limits(boundPod.pod())) {
                    held.put(boundPod.pod().uid(), held(boundPod, view.idle()));
                }
            }
        }
        for (PodInfo pod : pods.outsideView()) {
            if (limits(pod)) {
                held.put(pod.uid(), recorded(pod));
            }
        }
        // A pod that took a percentage of a card holds no less while the card's size is unknown.
        if (view == null
                || (resource.devicesOn(view.idle()).isEmpty() && !view.idle().hasReplicas())) {
            held.replaceAll((uid, amount) -> Math.max(amount, before.getOrDefault(uid, 0L)));
        }
        replace(
                name,
                held,
                charges(view == null ? List.of() : view.assumedPods()),
                charges(view == null ? List.of() : view.reservations()));
    }

    private List<AssumedCharge> charges(List<AssumedPod> pods) {
        return pods.stream()
                .filter(each -> limits(each.pod()))
                .map(each -> new AssumedCharge(each, resource.charge(each.plan())))
                .toList();
    }

    long held(BoundPod boundPod, NodeState node) {
        Pool pool = node.pool(resource.pool());
        long held = resource.charge(boundPod.allocation());
        for (Need need : boundPod.unlocated()) {
            held += pool != null && need.resource().equals(resource.pool()) ? resource.worstCharge(need, pool) : 0;
        }
        boolean listed =
                pool != null && !pool.devices().isEmpty() && pool.plugin().is(Plugin.Trait.STEERABLE);
        return Math.max(
                held,
                listed || node.hasReplicas()
                        ? resource.leastCharge(boundPod.pod().demand(), node)
                        : recorded(boundPod.pod()));
    }

    /** With no list of devices to check it against, the record is taken at its word, unless the limits say more. */
    private long recorded(PodInfo pod) {
        String record = pod.facts().annotation(AllocationRecord.KEY);
        long least = resource.leastCharge(pod.demand(), null);
        try {
            return record.isEmpty()
                    ? least
                    : Math.max(least, resource.charge(new Allocation(AllocationRecord.read(record, pod.uid()))));
        } catch (BadInput reportedOnceTheDevicesAreKnown) {
            return least;
        }
    }

    private static long sum(Map<String, Long> amounts) {
        return amounts.values().stream().mapToLong(Long::longValue).sum();
    }

    private synchronized void replace(
            String name, Map<String, Long> held, List<AssumedCharge> assumed, List<AssumedCharge> reserved) {
        bound += sum(held) - sum(boundByNode.getOrDefault(name, Map.of()));
        boundByNode.compute(name, (unused, old) -> held.isEmpty() ? null : Map.copyOf(held));
        assumedByNode.compute(name, (unused, old) -> assumed.isEmpty() ? null : assumed);
        reservedByNode.compute(name, (unused, old) -> reserved.isEmpty() ? null : reserved);
    }
}
