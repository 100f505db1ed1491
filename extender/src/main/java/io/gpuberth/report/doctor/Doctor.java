package io.gpuberth.report.doctor;

import io.gpuberth.report.ClusterSession;
import java.util.ArrayList;
import java.util.List;

/** Runs every check. One that RBAC refuses is reported as skipped, and the others still run. */
public final class Doctor {
    /** In the order in which their findings are printed. A new check goes here. */
    private static final List<DoctorCheck> CHECKS = List.of(
            new RbacCheck(),
            new SettingsCheck(),
            new ScopeCheck(),
            new SchedulerCallsCheck(),
            new SchedulerSettingsCheck(),
            new PackingCheck(),
            new CpuPodsCheck(),
            new OtherSchedulersCheck(),
            new InventoryCheck(),
            new ShareTotalsCheck(),
            new DraCheck(),
            new HandOffCheck(),
            new DeviceUsageCheck(),
            new InputCheck());

    private Doctor() {}

    public static List<Finding> examine(ClusterSession session, DoctorOptions options) {
        DoctorContext context = DoctorContext.of(session, options);
        List<Finding> found = new ArrayList<>();
        CHECKS.forEach(check -> found.addAll(check.run(context)));
        for (DoctorCheck check : session.vendors().hooks(DoctorCheck.class)) {
            check.run(context).forEach(finding -> merge(finding, found));
        }
        return found;
    }

    /** A vendor's finding goes after the others under the same name, and takes the place of their "ok". */
    private static void merge(Finding finding, List<Finding> found) {
        int last = found.stream().map(Finding::check).toList().lastIndexOf(finding.check());
        if (last >= 0 && found.get(last).severity() == Finding.Severity.OK) {
            found.set(last, finding);
        } else {
            found.add(last < 0 ? found.size() : last + 1, finding);
        }
    }
}
