package io.gpuberth.device.hami;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.report.doctor.DoctorCheck;
import io.gpuberth.report.doctor.DoctorContext;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.OtherSchedulerHook;
import io.gpuberth.report.doctor.OtherSchedulersCheck;
import java.util.ArrayList;
import java.util.List;

/** Lets {@code doctor} find HAMi's own scheduler and webhook, which must not run beside Berth. */
final class HamiSchedulerCheck implements DoctorCheck, OtherSchedulerHook {
    /** One for all the vendors that HAMi serves, so that it runs once. */
    static final HamiSchedulerCheck INSTANCE = new HamiSchedulerCheck();

    private static final WatchSource WEBHOOKS =
            WatchSource.ifPresent("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration");

    @Override
    public OtherScheduler otherScheduler() {
        return new OtherScheduler("HAMi's scheduler", "hami-scheduler");
    }

    @Override
    public List<Finding> run(DoctorContext context) {
        List<String> names = new ArrayList<>();
        try {
            context.reader().list(WEBHOOKS, configuration -> {
                if (configuration
                        .path("webhooks")
                        .valueStream()
                        .anyMatch(hook -> Json.text(hook.path("name")).endsWith(".hami.io"))) {
                    names.add(ObjectRef.of(WEBHOOKS.kind(), configuration).name());
                }
            });
        } catch (ApiException e) {
            return List.of(Finding.skipped(
                    OtherSchedulersCheck.CHECK, "whether HAMi's webhook is still there: " + e.getMessage(), ""));
        }
        return Finding.problem(
                        OtherSchedulersCheck.CHECK,
                        "HAMi's webhook still routes pods to HAMi's scheduler",
                        "Delete it with kubectl delete mutatingwebhookconfiguration.")
                .ifAny(names);
    }
}
