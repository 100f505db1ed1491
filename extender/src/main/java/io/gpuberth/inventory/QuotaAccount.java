package io.gpuberth.inventory;

import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Resource;
import java.util.ArrayList;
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
     * @param view null for a node that is not in the inventory: the node watch may be behind the pod watch
     * @param strays bound pods that the view does not hold
     */
    record NodePods(@Nullable NodeView view, List<KnownPod> strays) {
        static final NodePods NONE = new NodePods(null, List.of());
    }

    private record Charged(Claim claim, long amount) {}

    final Quota quota;
    final Resource resource;
    /** By node and UID. Only the loop uses it. */
    private final Map<String, Map<String, Long>> boundByNode = new HashMap<>();

    private final Map<String, List<Charged>> claimsByNode = new HashMap<>();
    private long bound;

    QuotaAccount(Quota quota, Resource resource) {
        this.quota = quota;
        this.resource = resource;
    }

    boolean limits(KnownPod pod) {
        return quota.covers(pod.facts())
                && pod.demand().needs().stream()
                        .anyMatch(need -> need.resource().equals(resource.pool()));
    }

    long left(Predicate<Claim> counted) {
        return quota.hard().getOrDefault(resource.name(), 0L) - used(counted);
    }

    synchronized long used(Predicate<Claim> counted) {
        long used = bound;
        for (List<Charged> claims : claimsByNode.values()) {
            for (Charged each : claims) {
                used += counted.test(each.claim()) ? each.amount() : 0;
            }
        }
        return used;
    }

    void setNode(String name, NodePods pods) {
        Map<String, Long> before = boundByNode.getOrDefault(name, Map.of());
        Map<String, Long> held = new HashMap<>();
        List<Charged> claims = new ArrayList<>();
        NodeView view = pods.view();
        if (view != null) {
            for (Tenant tenant : view.tenants()) {
                if (limits(tenant.pod())) {
                    held.put(tenant.pod().uid(), QuotaCharges.held(tenant, resource, view.idle()));
                }
            }
            for (Claim claim : view.claims()) {
                if (limits(claim.pod())) {
                    claims.add(new Charged(claim, QuotaCharges.of(claim.plan(), resource)));
                }
            }
        }
        for (KnownPod pod : pods.strays()) {
            if (limits(pod)) {
                held.put(pod.uid(), QuotaCharges.recorded(pod, resource));
            }
        }
        // A pod that took a percentage of a card holds no less while the card's size is unknown.
        if (view == null || QuotaCharges.devices(view.idle(), resource).isEmpty()) {
            held.replaceAll((uid, amount) -> Math.max(amount, before.getOrDefault(uid, 0L)));
        }
        boundByNode.compute(name, (unused, old) -> held.isEmpty() ? null : Map.copyOf(held));
        replace(name, sum(held) - sum(before), claims);
    }

    private static long sum(Map<String, Long> amounts) {
        return amounts.values().stream().mapToLong(Long::longValue).sum();
    }

    private synchronized void replace(String name, long growth, List<Charged> claims) {
        bound += growth;
        claimsByNode.compute(name, (unused, old) -> claims.isEmpty() ? null : claims);
    }
}
