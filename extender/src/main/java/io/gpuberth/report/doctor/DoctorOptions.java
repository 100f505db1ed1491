package io.gpuberth.report.doctor;

import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.SchedulerConfig;
import org.jspecify.annotations.Nullable;

/**
 * The flags of {@code berth doctor}.
 *
 * @param namespace only its pods are reported on; empty for all
 */
public record DoctorOptions(
        String namespace,
        @Nullable ObjectRef serviceAccount,
        @Nullable SchedulerConfig scheduler) {
    boolean covers(String other) {
        return namespace.isEmpty() || namespace.equals(other);
    }
}
