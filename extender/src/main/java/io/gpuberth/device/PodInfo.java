package io.gpuberth.device;

import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Demand;
import org.jspecify.annotations.Nullable;

/**
 * A pod and what the vendors make of it.
 *
 * @param fault why it can never be placed as written, or empty
 */
public record PodInfo(PodFacts facts, Demand demand, String fault, AffinitySelectors selectors) {
    public PodInfo(PodFacts facts, Demand demand, String fault) {
        this(facts, demand, fault, AffinitySelectors.read(facts, ignored -> {}));
    }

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

    /** Whether it names the devices that it may take. */
    public boolean isPinnedToDevices() {
        return demand.needs().stream().anyMatch(need -> need.selector().useIds() != null);
    }

    /** Whether this pod's device affinity selects the other, which may be itself. */
    public boolean seeks(PodInfo other) {
        return selects(selectors.affinity(), other);
    }

    /** Whether the device anti-affinity of either pod selects the other. */
    public boolean avoids(PodInfo other) {
        return selects(selectors.antiAffinity(), other) || other.selects(other.selectors.antiAffinity(), this);
    }

    private boolean selects(@Nullable LabelSelector selector, PodInfo other) {
        return selector != null
                && other.demand.wantsDevices()
                && facts.namespace().equals(other.facts.namespace())
                && selector.matches(other.facts.labels());
    }
}
