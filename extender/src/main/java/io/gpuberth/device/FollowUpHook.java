package io.gpuberth.device;

import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.PodFacts;

/** For a plugin that needs a write on the bound pod, which a Binding cannot make. */
public interface FollowUpHook extends Hook {
    /** Empty once nothing is left to write. */
    MetadataPatch followUp(PodFacts pod);
}
