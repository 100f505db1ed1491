package io.gpuberth.device;

import io.gpuberth.model.Pool;
import java.time.Duration;

/** For a plugin that can keep a live kubelet from admitting a pod for longer than {@link #USUAL}. */
public interface AdmissionTimeHook extends Hook {
    /** By then Kubernetes has marked a silent node as unreachable, and sends it no more pods. */
    Duration USUAL = Duration.ofSeconds(60);

    /** A deleted pod is kept this long, since the plugin may still be called for it. */
    Duration longestAdmission(Pool pool);
}
