package io.gpuberth.report.doctor;

import io.gpuberth.device.Hook;
import java.util.List;

/** One check of {@code berth doctor}. List it in {@link Doctor}, or provide it as a vendor's hook. */
public interface DoctorCheck extends Hook {
    List<Finding> run(DoctorContext context);
}
