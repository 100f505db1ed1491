package io.gpuberth.model.policy;

import java.util.HashMap;
import java.util.Map;

/** What future pods are expected to look like, by resource: like those that the cluster runs now. Immutable. */
public final class Mix {
    /** Knows of no pod. {@code least-waste} then fills used devices and nodes first. */
    public static final Mix EMPTY = new Mix(Map.of());

    private final Map<String, ResourceForecast> forecasts;

    private Mix(Map<String, ResourceForecast> forecasts) {
        this.forecasts = forecasts;
    }

    /** This very object if nothing has changed. */
    Mix updated(Map<String, ResourceSample> samples) {
        Map<String, ResourceForecast> next = new HashMap<>();
        samples.forEach(
                (resource, sample) -> next.put(resource, forecast(resource).updated(sample)));
        return next.equals(forecasts) ? this : new Mix(next);
    }

    ResourceForecast forecast(String resource) {
        return forecasts.getOrDefault(resource, ResourceForecast.UNKNOWN);
    }
}
