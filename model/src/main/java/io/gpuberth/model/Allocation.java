package io.gpuberth.model;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The devices that one pod gets or holds: a {@link Grant} for each container and device. It is the {@link Outcome} when
 * a pod fits a node.
 *
 * @param grants for each resource, in the kubelet's order of containers
 */
public record Allocation(List<Grant> grants) implements Outcome {
    public static final Allocation NONE = new Allocation(List.of());

    public List<Grant> of(String resource) {
        return grants.stream()
                .filter(grant -> grant.resource().equals(resource))
                .toList();
    }

    /** By device id, the most that the pod holds at any moment of its life. */
    public Map<String, Load> footprint(String resource) {
        if (grants.isEmpty()) {
            return Map.of();
        }
        if (grants.size() == 1) {
            Grant only = grants.get(0);
            return only.resource().equals(resource) ? Map.of(only.device(), only.load()) : Map.of();
        }
        Map<String, Load> steady = new HashMap<>();
        Map<String, Load> peak = new LinkedHashMap<>();
        for (Grant grant : of(resource)) {
            Load now = steady.getOrDefault(grant.device(), Load.NONE).plus(grant.load());
            peak.merge(grant.device(), now, Load::max);
            if (grant.lifetime() != Lifetime.INIT) {
                steady.put(grant.device(), now);
            }
        }
        return peak;
    }

    /** The footprint summed over devices, which is what a quota is charged. */
    public Load total(String resource) {
        return footprint(resource).values().stream().reduce(Load.NONE, Load::plus);
    }
}
