package io.gpuberth.inventory;

import io.gpuberth.input.BadInput;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.vendor.AllocationRecord;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Resource;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Namespace quotas on device memory and cores, charged for each card taken. Safe on any thread. */
public final class Quotas {
    /** What a pod may still take, by the memory or cores resource that limits it. */
    public record Headroom(Map<Resource, Long> left) {
        public static final Headroom UNLIMITED = new Headroom(Map.of());

        public boolean limited() {
            return !left.isEmpty();
        }

        public @Nullable Refusal check(Allocation allocation) {
            for (Map.Entry<Resource, Long> limit : left.entrySet()) {
                if (charge(limit.getKey(), allocation.total(limit.getKey().pool())) > Math.max(0, limit.getValue())) {
                    return Refusal.never(Reason.QUOTA, limit.getKey().name());
                }
            }
            return null;
        }
    }

    private final List<Resource> managed;
    private final Map<String, Map<String, Quota>> byNamespace = new ConcurrentHashMap<>();
    /** The nodes on which a namespace has device pods, so that a sum need not visit every node. */
    private final Map<String, Map<String, NodeView>> nodesByNamespace = new ConcurrentHashMap<>();

    /** Pods bound to a node that is not in the view: the node watch may be behind the pod watch. */
    private final Map<String, List<KnownPod>> straysByNode = new ConcurrentHashMap<>();

    Quotas(List<Resource> managed) {
        this.managed = managed;
    }

    public List<Quota> all() {
        return byNamespace.values().stream()
                .flatMap(quotas -> quotas.values().stream())
                .toList();
    }

    /** Whether a quota limits the pod. Such pods of one namespace are rivals on every node. */
    public boolean meter(KnownPod pod) {
        Map<String, Quota> quotas = byNamespace.get(pod.facts().namespace());
        return quotas != null
                && quotas.values().stream()
                        .anyMatch(quota -> limits(quota, pod).findAny().isPresent());
    }

    /** With {@code claims}, other pods' binds that are under way count as used. */
    public Headroom headroom(KnownPod pod, boolean claims) {
        Map<String, Quota> quotas = byNamespace.get(pod.facts().namespace());
        if (quotas == null) {
            return Headroom.UNLIMITED;
        }
        Map<Resource, Long> left = new LinkedHashMap<>();
        for (Quota quota : quotas.values()) {
            limits(quota, pod).forEach(resource -> {
                long used = used(
                        quota, resource, claim -> claims && !claim.pod().uid().equals(pod.uid()));
                left.merge(resource, quota.hard().getOrDefault(resource.name(), 0L) - used, Math::min);
            });
        }
        return new Headroom(left);
    }

    public long used(Quota quota, Resource resource, Predicate<Claim> counted) {
        long used = 0;
        for (NodeView node :
                nodesByNamespace.getOrDefault(quota.namespace(), Map.of()).values()) {
            for (Tenant tenant : node.tenants()) {
                if (quota.covers(tenant.pod().facts())) {
                    used += held(tenant, resource, node);
                }
            }
            for (Claim claim : node.claims()) {
                if (counted.test(claim) && quota.covers(claim.pod().facts())) {
                    used += charge(resource, claim.plan().total(resource.pool()));
                }
            }
        }
        for (List<KnownPod> strays : straysByNode.values()) {
            for (KnownPod pod : strays) {
                used += quota.covers(pod.facts()) ? recorded(pod, resource) : 0;
            }
        }
        return used;
    }

    Quota read(JsonNode quota) {
        return Quota.read(quota, managed);
    }

    void set(String key, @Nullable Quota quota) {
        change(
                byNamespace,
                key.substring(0, Math.max(0, key.indexOf('/'))),
                key,
                quota == null || quota.hard().isEmpty() ? null : quota);
    }

    void nodeChanged(String name, @Nullable NodeView before, @Nullable NodeView after, Collection<KnownPod> bound) {
        if (after == null && !bound.isEmpty()) {
            straysByNode.put(name, List.copyOf(bound));
        } else {
            straysByNode.remove(name);
        }
        Set<String> now = namespaces(after);
        now.forEach(namespace -> change(nodesByNamespace, namespace, name, after));
        for (String namespace : namespaces(before)) {
            if (!now.contains(namespace)) {
                change(nodesByNamespace, namespace, name, null);
            }
        }
    }

    private Stream<Resource> limits(Quota quota, KnownPod pod) {
        return managed.stream()
                .filter(resource -> quota.hard().containsKey(resource.name()) && quota.covers(pod.facts()))
                .filter(resource -> pod.demand().needs().stream()
                        .anyMatch(need -> need.resource().equals(resource.pool())));
    }

    private static long held(Tenant tenant, Resource resource, NodeView node) {
        long located = charge(resource, tenant.allocation().total(resource.pool())) + unlocated(tenant, resource, node);
        Pool pool = node.idle().pool(resource.pool());
        boolean listed =
                pool != null && !pool.devices().isEmpty() && pool.plugin().is(Plugin.Trait.STEERABLE);
        return listed ? located : Math.max(located, recorded(tenant.pod(), resource));
    }

    /** With no list of devices to check it against, the record is taken at its word. */
    private static long recorded(KnownPod pod, Resource resource) {
        String record = pod.facts().annotation(AllocationRecord.KEY);
        try {
            return record.isEmpty()
                    ? 0
                    : charge(resource, new Allocation(AllocationRecord.read(record, pod.uid())).total(resource.pool()));
        } catch (BadInput reportedOnceTheDevicesAreKnown) {
            return 0;
        }
    }

    private static long unlocated(Tenant tenant, Resource resource, NodeView node) {
        Pool pool = node.idle().pool(resource.pool());
        long sum = 0;
        for (Need need : tenant.unlocated()) {
            if (pool != null && need.resource().equals(resource.pool())) {
                sum += charge(resource, need.worstCase(pool))
                        * need.asks().stream().mapToInt(Ask::count).max().orElse(0);
            }
        }
        return sum;
    }

    private static long charge(Resource resource, Load load) {
        return resource.role() == Resource.Role.MEMORY ? load.memory() : load.cores();
    }

    private static Set<String> namespaces(@Nullable NodeView node) {
        Set<String> namespaces = new HashSet<>();
        if (node != null) {
            for (Tenant tenant : node.tenants()) {
                if (tenant.pod().demand().wantsDevices()) {
                    namespaces.add(tenant.pod().facts().namespace());
                }
            }
            for (Claim claim : node.claims()) {
                namespaces.add(claim.pod().facts().namespace());
            }
        }
        return namespaces;
    }

    private static <T> void change(Map<String, Map<String, T>> index, String namespace, String key, @Nullable T value) {
        if (value != null) {
            index.computeIfAbsent(namespace, unused -> new ConcurrentHashMap<>())
                    .put(key, value);
        } else {
            index.computeIfPresent(namespace, (unused, values) -> {
                values.remove(key);
                return values.isEmpty() ? null : values;
            });
        }
    }
}
