package io.gpuberth.model.amd;

/**
 * A Kubernetes Event in which AMD's Device Config Manager (DCM) reports how partitioning a node went.
 *
 * @param profile empty when it names none
 * @param text DCM's own words
 */
public record Report(long version, String profile, Result result, String text) {
    public enum Result {
        SUCCEEDED,
        RETRYING,
        FAILED
    }
}
