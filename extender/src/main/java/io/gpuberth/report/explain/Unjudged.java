package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.Phrases;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.Quotas;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What could keep a pod off a node, and is left to the scheduler or the API server. */
public final class Unjudged {
    private Unjudged() {}

    /** Each completes the words "Not judged:". */
    public static List<String> of(PodFacts pod, ClusterCache cache) {
        List<String> parts = new ArrayList<>();
        if (!pod.waiting().resourceClaims().isEmpty()) {
            parts.add("its resource claims (" + Phrases.some(pod.waiting().resourceClaims(), 3)
                    + "), which the scheduler allocates");
        }
        if (pod.spec().entangled()
                && (parts.isEmpty() || !pod.waiting().namedClaims().isEmpty())) {
            parts.add("where its volumes, host ports, pod affinity or topology spread let it run");
        }
        if (mayBeRepelled(pod, cache)) {
            parts.add("whether the pod anti-affinity of its namespace's running pods keeps it off a node");
        }
        return parts;
    }

    static boolean mayBeRepelled(PodFacts pod, ClusterCache cache) {
        return cache.pods().stream()
                .map(PodInfo::facts)
                .anyMatch(other -> other.spec().repels()
                        && other.bound()
                        && other.namespace().equals(pod.namespace()));
    }

    /** What could make the API server refuse to create the pod. */
    public static List<String> atCreation(JsonNode manifest, PodFacts pod, Quotas quotas) {
        List<String> parts = new ArrayList<>();
        String priorityClass = pod.spec().priorityClass();
        if (!priorityClass.isEmpty() && !manifest.path("spec").has("priority")) {
            parts.add("whether the PriorityClass " + Text.quote(priorityClass) + " exists, and its value");
        }
        quotas.onAdvertised().stream()
                .filter(quota -> quota.covers(pod))
                .flatMap(quota -> Stream.concat(
                                pod.spec().extendedResources().stream()
                                        .filter(quota.advertised()::containsKey)
                                        .map(resource -> "requests." + resource + ": "
                                                + quota.advertised().get(resource)),
                                Stream.of(String.join(" and ", quota.hostKeys()))
                                        .filter(keys -> !keys.isEmpty())
                                        .map(keys -> "its limit on " + keys))
                        .map(limit -> "whether the ResourceQuota " + quota.name() + ", with " + limit
                                + ", lets the API server create it"))
                .sorted()
                .forEachOrdered(parts::add);
        return parts;
    }
}
