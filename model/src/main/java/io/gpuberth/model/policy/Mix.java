package io.gpuberth.model.policy;

import java.util.HashMap;
import java.util.Map;

/** What future pods are expected to look like, by resource: like those that the cluster runs now. Immutable. */
public final class Mix {
    /** Knows of no pod. {@code least-waste} then fills used devices and nodes first. */
    public static final Mix EMPTY = new Mix(Map.of());

    private final Map<String, Market> markets;

    private Mix(Map<String, Market> markets) {
        this.markets = markets;
    }

    /** This very object if nothing has changed. */
    Mix updated(Map<String, Sample> samples) {
        Map<String, Market> next = new HashMap<>();
        samples.forEach(
                (resource, sample) -> next.put(resource, market(resource).updated(sample)));
        return next.equals(markets) ? this : new Mix(next);
    }

    Market market(String resource) {
        return markets.getOrDefault(resource, Market.UNKNOWN);
    }
}
