package io.gpuberth.admission;

import io.gpuberth.device.Hook;
import java.util.Optional;

/** Finds what a container sets that undoes its limits. It changes nothing. */
public interface WarningHook extends Hook {
    Optional<String> warning(ReviewedContainer container);
}
