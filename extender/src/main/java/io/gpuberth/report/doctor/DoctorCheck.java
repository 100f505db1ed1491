package io.gpuberth.report.doctor;

import io.gpuberth.device.Hook;
import java.util.List;

/**
 * One check of {@code berth doctor}. List it in {@link Doctor}, or provide it as a vendor's hook. With nothing to
 * report, a listed check returns an "ok" finding, and a vendor's returns none. So does one that does not apply.
 */
public interface DoctorCheck extends Hook {
    List<Finding> run(DoctorContext context);
}
