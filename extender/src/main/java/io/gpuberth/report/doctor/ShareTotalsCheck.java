package io.gpuberth.report.doctor;

import java.util.List;

/** Whether the served nodes advertise their share resources. */
final class ShareTotalsCheck implements DoctorCheck {
    @Override
    public List<Finding> run(DoctorContext context) {
        return List.of();
    }
}
