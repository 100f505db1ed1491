package io.gpuberth.device.hami;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.report.doctor.DoctorCheck;
import io.gpuberth.report.doctor.DoctorContext;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.OtherSchedulerHook;
import io.gpuberth.report.doctor.OtherSchedulerHook.OtherScheduler;
import io.gpuberth.report.doctor.OtherSchedulersCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Lets {@code doctor} find HAMi's own scheduler and webhook, which may run only beside a confined Berth. */
final class HamiSchedulerCheck implements DoctorCheck, OtherSchedulerHook {
    /** One for all the vendors that HAMi serves, so that it runs once. */
    static final HamiSchedulerCheck INSTANCE = new HamiSchedulerCheck();

    private static final WatchSource WEBHOOKS =
            WatchSource.ifPresent("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration");

    @Override
    public OtherScheduler otherScheduler() {
        return new OtherScheduler("HAMi's scheduler", "hami-scheduler", "--node-label-selector");
    }

    @Override
    public List<Finding> run(DoctorContext context) {
        List<JsonNode> configurations = new ArrayList<>();
        try {
            context.reader().list(WEBHOOKS, configurations::add);
        } catch (ApiException e) {
            return List.of(Finding.skipped(
                    OtherSchedulersCheck.CHECK, "whether HAMi's webhook is still there: " + e.getMessage(), ""));
        }
        if (!context.isConfined() || !context.podScan().found(otherScheduler())) {
            return Finding.problem(
                            OtherSchedulersCheck.CHECK,
                            "HAMi's webhook still routes pods to HAMi's scheduler",
                            "Delete it with kubectl delete mutatingwebhookconfiguration.")
                    .ifAny(having(configurations, hook -> isIn("hami.io", hook)));
        }
        if (context.cache().nodeSelector().selectsEverything()) {
            return List.of();
        }
        return Finding.warning(
                        OtherSchedulersCheck.CHECK,
                        "Berth serves only some nodes, but its webhook takes device pods from HAMi in every namespace",
                        "List the trial's namespaces in the chart's value namespaces.")
                .ifAny(having(configurations, hook -> isIn("gpuberth.io", hook) && !choosesNamespaces(hook)));
    }

    private static List<String> having(List<JsonNode> configurations, Predicate<JsonNode> hook) {
        return configurations.stream()
                .filter(each -> each.path("webhooks").valueStream().anyMatch(hook))
                .map(each -> ObjectRef.of(WEBHOOKS.kind(), each).name())
                .toList();
    }

    private static boolean isIn(String domain, JsonNode hook) {
        return Json.text(hook.path("name")).endsWith("." + domain);
    }

    /** Opt-outs alone leave every other namespace in. */
    private static boolean choosesNamespaces(JsonNode hook) {
        return !hook.at("/namespaceSelector/matchLabels").isEmpty()
                || hook.at("/namespaceSelector/matchExpressions")
                        .valueStream()
                        .anyMatch(each -> Json.text(each.path("operator")).matches("In|Exists"));
    }
}
