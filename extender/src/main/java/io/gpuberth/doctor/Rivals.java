package io.gpuberth.doctor;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.ClusterReader;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Source;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.vendor.Resource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Other GPU schedulers, which would hand out the devices that Berth hands out. */
final class Rivals {
    static final String CHECK = "other-schedulers";

    private static final Source WEBHOOKS = new Source(
            "admissionregistration.k8s.io/v1",
            "MutatingWebhookConfiguration",
            "mutatingwebhookconfigurations",
            "",
            "",
            "",
            true);

    private Rivals() {}

    static List<Finding> check(
            ClusterReader reader, Sightings seen, List<SchedulerSetup> setups, List<Resource> resources) {
        List<Finding> found = new ArrayList<>();
        seen.rivals.forEach((rival, pods) -> found.add((rival.sure()
                        ? Finding.problem(
                                CHECK,
                                rival.name() + " is still running, and can give a device away a second time",
                                "Scale its Deployment to 0, and leave the device plugins running. Berth adopts its pods.")
                        : Finding.warning(
                                CHECK,
                                rival.name() + " is running, and knows nothing of the devices that Berth has given out",
                                "Keep its pods off Berth's nodes, with a taint or a nodeSelector."))
                .about(pods)));
        Set<String> managed = resources.stream().map(Resource::name).collect(Collectors.toSet());
        for (SchedulerSetup setup : setups) {
            setup.otherExtenders()
                    .forEach(other -> Finding.problem(
                                    CHECK,
                                    setup.origin() + " also sends to the extender at "
                                            + Text.quote(Json.text(other.path("urlPrefix"))) + " the pods that ask for",
                                    "Take these resources from that extender, or remove it.")
                            .ifAny(SchedulerSetup.managedBy(other)
                                    .filter(managed::contains)
                                    .toList())
                            .forEach(found::add));
        }
        found.addAll(webhooks(reader));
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
                    names.add(Ref.of(WEBHOOKS.kind(), configuration).name());
                }
            });
        } catch (ApiException e) {
            return List.of(Finding.skipped(CHECK, "whether HAMi's webhook is still there: " + e.getMessage(), ""));
        }
        return Finding.problem(
                        CHECK,
                        "HAMi's webhook still routes pods to HAMi's scheduler",
                        "Delete it with kubectl delete mutatingwebhookconfiguration.")
                .ifAny(names)
                .toList();
    }
}
