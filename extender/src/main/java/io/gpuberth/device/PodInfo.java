package io.gpuberth.device;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Demand;

/**
 * A pod and what the vendors make of it.
 *
 * @param fault why it can never be placed as written, or empty
 */
public record PodInfo(PodFacts facts, Demand demand, String fault) {
    public String uid() {
        return facts.uid();
    }

    public int priority() {
        return facts.spec().priority();
    }

    /** Whether it is any business of Berth's. */
    public boolean managed() {
        return demand.wantsDevices() || !fault.isEmpty();
    }
}
