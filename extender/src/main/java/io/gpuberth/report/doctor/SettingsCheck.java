package io.gpuberth.report.doctor;

import io.gpuberth.report.Installation;
import java.util.List;

/** The settings file in Berth's ConfigMap. A replica reads it only when it starts, so a mistake can lie there unseen. */
final class SettingsCheck implements DoctorCheck {
    private static final String CHECK = "settings";

    @Override
    public List<Finding> run(DoctorContext context) {
        Installation installation = context.session().installation();
        if (installation.settingsOrigin().isEmpty()) {
            return List.of();
        }
        List<Finding> found = installation.settingFaults().stream()
                .map(fault -> Finding.problem(
                                CHECK,
                                fault,
                                "Correct it as docs/settings.md shows, under settings in the chart's values. No new replica starts until then.")
                        .in(installation.settingsOrigin()))
                .toList();
        return Finding.orOk(found, CHECK, installation.settingsOrigin() + " has only valid settings");
    }
}
