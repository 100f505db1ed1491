package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.quota.QuotaResource;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The quotas as they would be with some pods added and others gone. For one thread. */
public final class QuotaTrial {
    /** By how much a quota is exceeded, in the pool's unit. */
    public record Overdraft(ShareQuota quota, String resource, long amount) {}

    private final Quotas quotas;
    private final Map<QuotaAccount, Long> growth;

    QuotaTrial(Quotas quotas, Map<QuotaAccount, Long> growth) {
        this.quotas = quotas;
        this.growth = new HashMap<>(growth);
    }

    public QuotaTrial copy() {
        return new QuotaTrial(quotas, growth);
    }

    public void add(BoundPod pod, NodeState node) {
        limiting(pod.pod()).forEach(account -> growth.merge(account, account.held(pod, node), Long::sum));
    }

    public void remove(BoundPod pod, NodeState node) {
        limiting(pod.pod()).forEach(account -> growth.merge(account, -account.held(pod, node), Long::sum));
    }

    public QuotaHeadroom headroom(PodInfo pod) {
        Map<QuotaResource, QuotaHeadroom.Balance> tightest = new LinkedHashMap<>();
        limiting(pod)
                .forEach(account -> tightest.merge(
                        account.resource,
                        balance(account, pod),
                        (one, other) -> other.left() < one.left() ? other : one));
        return new QuotaHeadroom(tightest);
    }

    /** Every exceeded limit that a pod with these devices is charged to. */
    public List<Overdraft> overdrafts(PodInfo pod, Allocation devices) {
        return limiting(pod)
                .filter(account -> account.resource.charge(devices) > 0)
                .map(account -> new Overdraft(
                        account.quota,
                        account.resource.name(),
                        -balance(account, pod).left()))
                .filter(overdraft -> overdraft.amount() > 0)
                .toList();
    }

    /** How much the other pod's end would free of the quotas that limit this one, as a sum of parts of each. */
    public double freedFor(PodInfo pod, BoundPod other, NodeState node) {
        return limiting(pod)
                .filter(account -> account.limits(other.pod()))
                .mapToDouble(account -> (double) account.held(other, node)
                        / Math.max(1, balance(account, pod).used()))
                .sum();
    }

    private QuotaHeadroom.Balance balance(QuotaAccount account, PodInfo pod) {
        QuotaHeadroom.Balance now =
                quotas.balance(account, pod, assumed -> !assumed.pod().uid().equals(pod.uid()), reserved -> true);
        long more = growth.getOrDefault(account, 0L);
        return new QuotaHeadroom.Balance(now.used() + more, now.left() - more);
    }

    private Stream<QuotaAccount> limiting(PodInfo pod) {
        return quotas.accounts(pod.facts().namespace()).stream().filter(account -> account.limits(pod));
    }
}
