package io.gpuberth.scheduler.bind.stored;

import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.PodFacts;

/**
 * Keeps a pod in the API server while it is handed to a plugin. The kubelet calls the plugin even for a pod that has
 * just been deleted, and a plugin that does not find that pod serves it the next one's devices.
 */
public final class HandOffFinalizer {
    public static final String NAME = PodFacts.FINALIZER;

    private HandOffFinalizer() {}

    /** A bind that is under way relies on it, so on an unbound pod this write also fences that bind. */
    public static MetadataPatch removal(PodFacts pod) {
        return pod.bound() ? pod.patch().withoutFinalizer() : Intent.removal(pod);
    }
}
