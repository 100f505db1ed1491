package io.gpuberth.report;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.ShareQuota;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** One limit of one ResourceQuota, in the resource's own unit. */
public record QuotaUse(String namespace, String name, String resource, long used, long hard) {
    /** Sorted by namespace and name. With {@code binding}, the pods whose bind is under way count too. */
    public static List<QuotaUse> all(ClusterCache cache, boolean binding) {
        List<QuotaUse> uses = new ArrayList<>();
        for (ShareQuota quota : cache.quotas().all()) {
            for (ManagedResource resource : cache.vendors().resources()) {
                Long hard = quota.hard().get(resource.name());
                if (hard != null) {
                    long used = resource.covering(cache.quotas().used(quota, resource, assumed -> binding));
                    uses.add(new QuotaUse(quota.namespace(), quota.name(), resource.name(), used, hard));
                }
            }
        }
        uses.sort(Comparator.comparing(QuotaUse::namespace).thenComparing(QuotaUse::name));
        return uses;
    }
}
