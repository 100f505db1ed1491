package io.gpuberth.kube;

import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * The part of a pod that its replicas share, kept once.
 *
 * @param containers in the kubelet's order: init containers and sidecars, then app containers
 * @param requests the pod's totals as the scheduler counts them; CPU in thousandths
 * @param entangled it has host ports, volume claims, pod affinity or spread, so other pods can be in its way
 * @param repels it has required anti-affinity, so it can be in other pods' way
 */
public record PodSpec(
        List<Container> containers,
        Map<String, Long> requests,
        String schedulerName,
        int priority,
        String priorityClass,
        boolean mayPreempt,
        boolean hasDeadline,
        boolean entangled,
        boolean repels) {

    /** The scheduler of a pod that names none. */
    public static final String DEFAULT_SCHEDULER = "default-scheduler";

    /** The limits are those of extended resources, as written. */
    public record Container(String name, Lifetime lifetime, Map<String, String> limits) {}

    /** What the pod takes of a node's allocatable resource, where {@code pods} counts the pod itself. */
    public long request(String resource) {
        return resource.equals("pods") ? 1 : requests.getOrDefault(resource, 0L);
    }

    public Host host() {
        return new Host(requests.getOrDefault("cpu", 0L), requests.getOrDefault("memory", 0L));
    }

    /** Every extended resource that a container names, sorted. */
    public Set<String> extendedResources() {
        Set<String> names = new TreeSet<>();
        containers.forEach(container -> names.addAll(container.limits().keySet()));
        return names;
    }
}
