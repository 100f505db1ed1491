package io.gpuberth.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.ShareQuota;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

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

    /**
     * The limits on resources that nodes advertise, such as {@code requests.amd.com/gpu}. The API server enforces them, and
     * charges a pod from its creation.
     */
    public static List<QuotaUse> ofAdvertised(ClusterCache cache) {
        Map<String, List<PodFacts>> pods = cache.pods().stream()
                .filter(PodInfo::managed)
                .map(PodInfo::facts)
                .collect(Collectors.groupingBy(PodFacts::namespace));
        List<QuotaUse> uses = new ArrayList<>();
        for (ShareQuota quota : cache.quotas().onAdvertised()) {
            quota.advertised().forEach((resource, hard) -> {
                long used = pods.getOrDefault(quota.namespace(), List.of()).stream()
                        .filter(quota::covers)
                        .mapToLong(pod -> pod.spec().request(resource))
                        .sum();
                uses.add(new QuotaUse(quota.namespace(), quota.name(), resource, used, hard));
            });
        }
        uses.sort(Comparator.comparing(QuotaUse::namespace)
                .thenComparing(QuotaUse::name)
                .thenComparing(QuotaUse::resource));
        return uses;
    }

    /** 0 for a quota that is exceeded. */
    @JsonProperty
    public long left() {
        return Math.max(0, hard - used);
    }
}
