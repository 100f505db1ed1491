package io.gpuberth.model.replay;

/** Which nodes a pod may run on, whatever room they have. Both are positions in the lists of a {@link Replay}. */
@FunctionalInterface
public interface Eligibility {
    Eligibility ANYWHERE = (pod, node) -> true;

    boolean allows(int pod, int node);
}
