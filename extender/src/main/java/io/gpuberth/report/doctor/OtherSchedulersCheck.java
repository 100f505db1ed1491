package io.gpuberth.report.doctor;

import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.report.SchedulerConfig;
import java.util.ArrayList;
import java.util.List;

/** Other GPU schedulers, which would hand out the devices that Berth hands out. */
final class OtherSchedulersCheck implements DoctorCheck {
    private static final String CHECK = "other-schedulers";

    private static final WatchSource WEBHOOKS = new WatchSource(
            "admissionregistration.k8s.io/v1",
            "MutatingWebhookConfiguration",
            "mutatingwebhookconfigurations",
            "",
            "",
            "",
            true);

    @Override
    public List<Finding> run(DoctorContext context) {
        List<Finding> found = new ArrayList<>();
        context.podScan()
                .rivals
                .forEach((rival, pods) -> found.add((rival.sure()
                                ? Finding.problem(
                                        CHECK,
                                        rival.name() + " is still running, and can give a device away a second time",
                                        "Scale its Deployment to 0, and leave the device plugins running. Berth adopts its pods.")
                                : Finding.warning(
                                        CHECK,
                                        rival.name()
                                                + " is running, and knows nothing of the devices that Berth has given out",
                                        "Keep its pods off Berth's nodes, with a taint or a nodeSelector."))
                        .about(pods)));

        for (SchedulerConfig scheduler : context.schedulers()) {
            scheduler
                    .otherExtenders()
                    .forEach(other -> Finding.problem(
                                    CHECK,
                                    scheduler.origin() + " also sends to the extender at "
                                            + Text.quote(Json.text(other.path("urlPrefix"))) + " the pods that ask for",
                                    "Take these resources from that extender, or remove it.")
                            .ifAny(SchedulerConfig.managedBy(other)
                                    .filter(context.cache().vendors()::manages)
                                    .toList())
                            .forEach(found::add));
        }
        found.addAll(webhooks(context.reader()));
        return Finding.orOk(found, CHECK, "no other GPU scheduler was found");
    }

    private static List<Finding> webhooks(ClusterReader reader) {
        List<String> names = new ArrayList<>();
        try {
            reader.list(WEBHOOKS, configuration -> {
                if (configuration
                        .path("webhooks")
                        .valueStream()
                        .anyMatch(hook -> Json.text(hook.path("name")).endsWith(".hami.io"))) {
                    names.add(ObjectRef.of(WEBHOOKS.kind(), configuration).name());
                }
            });
        } catch (ApiException e) {
            return List.of(Finding.skipped(CHECK, "whether HAMi's webhook is still there: " + e.getMessage(), ""));
        }
        return Finding.problem(
                        CHECK,
                        "HAMi's webhook still routes pods to HAMi's scheduler",
                        "Delete it with kubectl delete mutatingwebhookconfiguration.")
                .ifAny(names);
    }
}
