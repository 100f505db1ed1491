package io.gpuberth.inventory;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Resource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Namespace quotas on device memory and cores, charged for each card taken. Safe to read on any thread. */
public final class Quotas {
    /** What a pod may still take, by the memory or cores resource that limits it. */
    public record Headroom(Map<Resource, Long> left) {
        public static final Headroom UNLIMITED = new Headroom(Map.of());

        public boolean limited() {
            return !left.isEmpty();
        }

        public @Nullable Refusal check(Allocation allocation) {
            return refusal(resource -> QuotaCharges.of(allocation, resource));
        }

        /** The refusal that holds whichever devices the pod gets on the node, or with none on any node. */
        public @Nullable Refusal checkLeast(Demand demand, @Nullable NodeState node) {
            return refusal(resource -> QuotaCharges.least(demand, resource, node));
        }

        /** Whether it is enough whichever devices the pod gets on the node, or with none on any node. */
        public boolean covers(Demand demand, @Nullable NodeState node) {
            return refusal(resource -> QuotaCharges.most(demand, resource, node)) == null;
        }

        public boolean exceeds(Headroom other) {
            return other.left.entrySet().stream()
                    .anyMatch(limit -> left.getOrDefault(limit.getKey(), Long.MAX_VALUE) > limit.getValue());
        }

        private @Nullable Refusal refusal(ToLongFunction<Resource> charge) {
            for (Map.Entry<Resource, Long> limit : left.entrySet()) {
                if (charge.applyAsLong(limit.getKey()) > Math.max(0, limit.getValue())) {
                    return Refusal.never(Reason.QUOTA, limit.getKey().name());
                }
            }
            return null;
        }
    }

    private final List<Resource> managed;
    private final Map<String, List<QuotaAccount>> byNamespace = new ConcurrentHashMap<>();

    /** From which a new quota is counted. On the loop only. */
    private final Map<String, QuotaAccount.NodePods> podsByNode = new HashMap<>();

    Quotas(List<Resource> managed) {
        this.managed = managed;
    }

    public List<Quota> all() {
        return byNamespace.values().stream()
                .flatMap(List::stream)
                .map(account -> account.quota)
                .distinct()
                .toList();
    }

    /** Whether a quota limits the pod. */
    public boolean meter(KnownPod pod) {
        return accounts(pod.facts().namespace()).stream().anyMatch(account -> account.limits(pod));
    }

    /** With {@code claims}, other pods' binds that are under way count as used. */
    public Headroom headroom(KnownPod pod, boolean claims) {
        Map<Resource, Long> left = new LinkedHashMap<>();
        for (QuotaAccount account : accounts(pod.facts().namespace())) {
            if (account.limits(pod)) {
                left.merge(
                        account.resource,
                        account.left(claim -> claims && !claim.pod().uid().equals(pod.uid())),
                        Math::min);
            }
        }
        return left.isEmpty() ? Headroom.UNLIMITED : new Headroom(left);
    }

    public long used(Quota quota, Resource resource, Predicate<Claim> counted) {
        return accounts(quota.namespace()).stream()
                .filter(account -> account.quota.name().equals(quota.name()) && account.resource.equals(resource))
                .mapToLong(account -> account.used(counted))
                .sum();
    }

    /**
     * Which of a namespace's binds must take turns. A bind need not wait while a quota covers the bound pods, the most
     * that each earlier bind could be charged, and the most that it could itself.
     *
     * @param binds pods with an intent, oldest first
     * @param nodeOf the node that a pod's intent names, if it is known
     * @return by UID of a bind that must wait, the oldest one under the quota that it waits for
     */
    public Map<String, KnownPod> turns(
            String namespace, List<KnownPod> binds, Function<KnownPod, Optional<NodeState>> nodeOf) {
        Map<String, KnownPod> waitsFor = new HashMap<>();
        for (QuotaAccount account : accounts(namespace)) {
            long left = Math.max(0, account.left(claim -> false));
            KnownPod oldest = null;
            for (KnownPod pod : binds) {
                if (account.limits(pod)) {
                    left -= QuotaCharges.most(
                            pod.demand(), account.resource, nodeOf.apply(pod).orElse(null));
                    if (oldest == null) {
                        oldest = pod;
                    } else if (left < 0) {
                        waitsFor.putIfAbsent(pod.uid(), oldest);
                    }
                }
            }
        }
        return waitsFor;
    }

    Quota read(JsonNode quota) {
        return Quota.read(quota, managed);
    }

    void set(String key, @Nullable Quota quota) {
        String namespace = key.substring(0, Math.max(0, key.indexOf('/')));
        List<QuotaAccount> accounts = new ArrayList<>(accounts(namespace));
        // The API server writes a quota's status for every pod, which changes nothing here.
        if (accounts.stream().anyMatch(account -> account.quota.equals(quota))) {
            return;
        }
        accounts.removeIf(account -> account.quota.name().equals(key.substring(key.indexOf('/') + 1)));
        for (Resource resource : managed) {
            if (quota != null && quota.hard().containsKey(resource.name())) {
                QuotaAccount account = new QuotaAccount(quota, resource);
                podsByNode.forEach(account::setNode);
                accounts.add(account);
            }
        }
        byNamespace.compute(namespace, (unused, old) -> accounts.isEmpty() ? null : List.copyOf(accounts));
    }

    void nodeChanged(String name, @Nullable NodeView view, Collection<KnownPod> bound) {
        QuotaAccount.NodePods before = podsByNode.getOrDefault(name, QuotaAccount.NodePods.NONE);
        QuotaAccount.NodePods after = new QuotaAccount.NodePods(
                view, view == null || view.tenants().isEmpty() ? List.copyOf(bound) : List.of());
        podsByNode.compute(name, (unused, old) -> after.equals(QuotaAccount.NodePods.NONE) ? null : after);
        if (!byNamespace.isEmpty()) {
            Set<String> namespaces = new HashSet<>();
            addNamespaces(before, namespaces);
            addNamespaces(after, namespaces);
            namespaces.forEach(namespace -> accounts(namespace).forEach(account -> account.setNode(name, after)));
        }
    }

    private List<QuotaAccount> accounts(String namespace) {
        return byNamespace.getOrDefault(namespace, List.of());
    }

    private static void addNamespaces(QuotaAccount.NodePods pods, Set<String> namespaces) {
        pods.strays().forEach(pod -> namespaces.add(pod.facts().namespace()));
        NodeView view = pods.view();
        if (view != null) {
            view.tenants().forEach(tenant -> namespaces.add(tenant.pod().facts().namespace()));
            view.claims().forEach(claim -> namespaces.add(claim.pod().facts().namespace()));
        }
    }
}
