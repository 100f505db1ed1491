package io.gpuberth.model;

import java.util.List;

/** All that a decision needs to know of a pod. It has no name, so equal pods are equal demands. */
public record Demand(List<Need> needs, Host host, Preference preference) {
    public boolean wantsDevices() {
        return !needs.isEmpty();
    }
}
