package io.gpuberth.model;

import java.util.List;

/**
 * A whole pod as placement sees it: a {@link Need} for each device resource, its request for CPU and memory, and the
 * policies that it names. It leaves out the pod's name, so pods that ask for the same are equal, and can share a cached
 * answer.
 */
public record Demand(List<Need> needs, Host host, Preference preference) {
    public boolean wantsDevices() {
        return !needs.isEmpty();
    }
}
