package io.gpuberth.scheduler.cache;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.quota.QuotaResource;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Namespace quotas on device memory and cores, charged for each card taken. Safe to read on any thread. */
public final class Quotas {
    private final List<ManagedResource> managed;
    private final KeptQuota kept;
    private final Map<String, List<QuotaAccount>> byNamespace = new ConcurrentHashMap<>();
    private final Map<String, ShareQuota> onAdvertised = new ConcurrentHashMap<>();

    /** From which a new quota is counted. On the loop only. */
    private final Map<String, QuotaAccount.NodePods> podsByNode = new HashMap<>();

    Quotas(List<ManagedResource> managed, KeptQuota kept) {
        this.managed = managed;
        this.kept = kept;
    }

    public List<ShareQuota> all() {
        return byNamespace.values().stream()
                .flatMap(List::stream)
                .map(account -> account.quota)
                .distinct()
                .toList();
    }

    /** The quotas with a limit on a resource that nodes advertise, be it devices, CPU, memory or pods. */
    public List<ShareQuota> onAdvertised() {
        return List.copyOf(onAdvertised.values());
    }

    /** Whether a quota limits the pod. */
    public boolean limits(PodInfo pod) {
        return accounts(pod.facts().namespace()).stream().anyMatch(account -> account.limits(pod));
    }

    /** Other pods' binds that are under way count as used, and so does the room kept for them. */
    public QuotaHeadroom headroom(PodInfo pod) {
        Predicate<AssumedPod> counted = other -> !other.pod().uid().equals(pod.uid());
        return headroom(pod, counted, counted);
    }

    /** The bound pods count as used, and those of the assumed pods and of the reservations that pass their test. */
    public QuotaHeadroom headroom(PodInfo pod, Predicate<AssumedPod> assumed, Predicate<AssumedPod> reserved) {
        Map<QuotaResource, QuotaHeadroom.Balance> tightest = new LinkedHashMap<>();
        for (QuotaAccount account : accounts(pod.facts().namespace())) {
            if (account.limits(pod)) {
                tightest.merge(
                        account.resource,
                        balance(account, pod, assumed, reserved),
                        (one, other) -> other.left() < one.left() ? other : one);
            }
        }
        return new QuotaHeadroom(tightest);
    }

    /** The quotas as they are, for a trial to change. */
    public QuotaTrial trial() {
        return new QuotaTrial(this, Map.of());
    }

    /** In the pool's unit. */
    public long used(ShareQuota quota, ManagedResource resource, Predicate<AssumedPod> counted) {
        return accounts(quota.namespace()).stream()
                .filter(account -> account.quota.name().equals(quota.name())
                        && account.resource.name().equals(resource.name()))
                .mapToLong(account -> account.used(counted))
                .sum();
    }

    /**
     * Which of a namespace's binds must take turns. A bind need not wait while a quota covers the bound pods, the most
     * that each earlier bind could be charged, and the most that it could itself.
     *
     * @param binds pods with an intent, oldest first
     * @param nodeOf the node that a pod's intent names, if it is known
     * @param promised the pods that count as used already, whether or not their binds have begun
     * @return by UID of a bind that must wait, the oldest one under the quota that it waits for
     */
    public Map<String, PodInfo> bindsThatMustWait(
            String namespace,
            List<PodInfo> binds,
            Function<PodInfo, Optional<NodeState>> nodeOf,
            Predicate<PodInfo> promised) {
        Map<String, PodInfo> waitsFor = new HashMap<>();
        for (QuotaAccount account : accounts(namespace)) {
            long left = Math.max(
                    0,
                    account.balance(assumed -> promised.test(assumed.pod()), reserved -> false)
                            .left());
            PodInfo oldest = null;
            for (PodInfo pod : binds) {
                if (account.limits(pod)) {
                    left -= promised.test(pod)
                            ? 0
                            : account.resource.mostCharge(
                                    pod.demand(), nodeOf.apply(pod).orElse(null));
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

    QuotaHeadroom.Balance balance(
            QuotaAccount account, PodInfo pod, Predicate<AssumedPod> assumed, Predicate<AssumedPod> reserved) {
        return account.balance(assumed, reserved.and(reservation -> kept.isKeptFrom(reservation, pod)));
    }

    ShareQuota read(JsonNode quota) {
        return ShareQuota.read(quota, managed);
    }

    void set(String key, @Nullable ShareQuota quota) {
        onAdvertised.compute(
                key,
                (unused, old) -> quota == null
                                || (quota.advertised().isEmpty()
                                        && quota.hostKeys().isEmpty())
                        ? null
                        : quota);
        String namespace = key.substring(0, Math.max(0, key.indexOf('/')));
        List<QuotaAccount> accounts = new ArrayList<>(accounts(namespace));
        // The API server writes a quota's status for every pod, which changes nothing here.
        if (accounts.stream().anyMatch(account -> account.quota.equals(quota))) {
            return;
        }
        accounts.removeIf(account -> account.quota.name().equals(key.substring(key.indexOf('/') + 1)));
        for (ManagedResource resource : managed) {
            if (quota != null && quota.hard().containsKey(resource.name())) {
                QuotaAccount account = new QuotaAccount(quota, resource);
                podsByNode.forEach(account::setNode);
                accounts.add(account);
            }
        }
        byNamespace.compute(namespace, (unused, old) -> accounts.isEmpty() ? null : List.copyOf(accounts));
    }

    void nodeChanged(String name, @Nullable NodeView view, Collection<PodInfo> bound) {
        QuotaAccount.NodePods before = podsByNode.getOrDefault(name, QuotaAccount.NodePods.NONE);
        QuotaAccount.NodePods after = new QuotaAccount.NodePods(
                view, view == null || view.boundPods().isEmpty() ? List.copyOf(bound) : List.of());
        podsByNode.compute(name, (unused, old) -> after.equals(QuotaAccount.NodePods.NONE) ? null : after);
        if (!byNamespace.isEmpty()) {
            Set<String> namespaces = new HashSet<>();
            addNamespaces(before, namespaces);
            addNamespaces(after, namespaces);
            namespaces.forEach(namespace -> accounts(namespace).forEach(account -> account.setNode(name, after)));
        }
    }

    List<QuotaAccount> accounts(String namespace) {
        return byNamespace.getOrDefault(namespace, List.of());
    }

    private static void addNamespaces(QuotaAccount.NodePods pods, Set<String> namespaces) {
        pods.outsideView().forEach(pod -> namespaces.add(pod.facts().namespace()));
        NodeView view = pods.view();
        if (view != null) {
            view.boundPods()
                    .forEach(boundPod -> namespaces.add(boundPod.pod().facts().namespace()));
            Stream.concat(view.assumedPods().stream(), view.reservations().stream())
                    .forEach(assumed -> namespaces.add(assumed.pod().facts().namespace()));
        }
    }
}
