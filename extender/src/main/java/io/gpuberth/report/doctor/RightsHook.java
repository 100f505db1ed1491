package io.gpuberth.report.doctor;

import io.gpuberth.device.Hook;
import io.gpuberth.kube.ClusterReader;
import java.util.Map;

/** The rights that a vendor needs, for doctor's check of RBAC. */
public interface RightsHook extends Hook {
    /** Each with the sentence that says how the chart grants it. */
    Map<ClusterReader.Right, String> rights(DoctorContext context);
}
