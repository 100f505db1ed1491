package io.gpuberth.report.doctor;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.ClusterSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs every check. One that RBAC refuses is reported as skipped, and the others still run. */
public final class Doctor {
    /**
     * What the user said, and the settings.
     *
     * @param namespace only its pods are reported on; empty for all
     */
    public record Given(
            String namespace,
            @Nullable ObjectRef serviceAccount,
            @Nullable SchedulerSetup scheduler,
            Duration schedulerTimeout,
            boolean repartitions,
            Instant now) {
        boolean covers(String other) {
            return namespace.isEmpty() || namespace.equals(other);
        }

        boolean covers(PodFacts pod) {
            return covers(pod.namespace());
        }
    }

    /** In the order in which their findings are printed. A new check goes here. */
    private static final List<DoctorCheck> CHECKS = List.of(
            context -> {
                try {
                    return RbacChecks.check(
                            context.reader(), context.snapshot().sources(), context.podScan(), context.options());
                } catch (ApiException e) {
                    return List.of(
                            Finding.skipped(RbacChecks.CHECK, e.getMessage(), "Run it as a cluster administrator."));
                }
            },
            context -> new SchedulerCallChecks(
                            context.reader(),
                            context.cache(),
                            context.podScan(),
                            context.berthSchedulers(),
                            context.options())
                    .check(),
            new SchedulerSettingsCheck(),
            new OtherSchedulersCheck(),
            context -> InventoryChecks.check(context.cache(), context.cache().views()),
            context ->
                    AllocationChecks.locks(context.cache(), context.cache().views(), context.podScan(), context.now()),
            context -> AllocationChecks.devices(context.cache(), context.cache().views(), context.options()));

    private Doctor() {}

    public static List<Finding> examine(
            ClusterReader reader, ClusterSnapshot snapshot, Installation installed, PodScan seen, Given given) {
        DoctorContext context = DoctorContext.of(reader, snapshot, installed, seen, given);
        List<Finding> found = new ArrayList<>();
        CHECKS.forEach(check -> found.addAll(check.run(context)));
        for (DoctorCheck check : context.cache().vendors().hooks(DoctorCheck.class)) {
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
