package io.gpuberth.admission;

import io.gpuberth.device.Hook;
import java.util.function.Consumer;

/** Completes a container as its vendor's plugin needs it. Called for each container of a valid device pod. */
public interface AdmissionHook extends Hook {
    /** A second call on the result must change nothing. */
    void complete(ReviewedContainer container, Consumer<String> warnings);
}
