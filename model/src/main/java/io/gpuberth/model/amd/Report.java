package io.gpuberth.model.amd;

/**
 * One of DCM's Events about a node.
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
