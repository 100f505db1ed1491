package io.gpuberth.model;

import java.util.List;
import java.util.Set;

/**
 * A whole pod as placement sees it: a {@link Need} for each device resource, its request for CPU and memory, and the
 * policies that it names. It leaves out the pod's name, so pods that ask for the same are equal, and can share a cached
 * answer.
 */
public record Demand(List<Need> needs, Host host, Preference preference) {
    public boolean wantsDevices() {
        return !needs.isEmpty();
    }

    /** The same pod, confined to these devices. An empty set confines it to nothing more than before. */
    public Demand onlyOn(Set<String> ids) {
        return new Demand(
                needs.stream()
                        .map(need -> need.with(need.selector().withIds(ids, Set.of())))
                        .toList(),
                host,
                preference);
    }
}
