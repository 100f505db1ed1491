package io.gpuberth.report.doctor;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.SchedulerConfig;
import io.gpuberth.report.doctor.OtherSchedulerHook.OtherScheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Other GPU schedulers, which would hand out the devices that Berth hands out. */
public final class OtherSchedulersCheck implements DoctorCheck {
    public static final String CHECK = "other-schedulers";

    /** These are general schedulers, which may be leaving GPUs alone. */
    private static final List<OtherScheduler> GENERAL = List.of(
            new OtherScheduler("KAI Scheduler", "kai-scheduler/scheduler"),
            new OtherScheduler("Koordinator", "koord-scheduler"),
            new OtherScheduler("Volcano", "vc-scheduler"));

    static List<OtherScheduler> sought(Vendors vendors) {
        return Stream.concat(
                        vendors.hooks(OtherSchedulerHook.class).stream().map(OtherSchedulerHook::otherScheduler),
                        GENERAL.stream())
                .toList();
    }

    @Override
    public List<Finding> run(DoctorContext context) {
        List<Finding> found = new ArrayList<>();
        context.podScan().otherSchedulers.forEach((other, pods) -> found.addAll(running(other, pods, context)));
        for (SchedulerConfig scheduler : context.schedulers()) {
            for (JsonNode extender : scheduler.otherExtenders().toList()) {
                List<String> shared = SchedulerConfig.managedBy(extender)
                        .filter(context.cache().vendors()::manages)
                        .toList();
                String message = scheduler.origin() + " also sends to the extender at "
                        + Text.quote(Json.text(extender.path("urlPrefix"))) + " the pods that ask for";
                found.addAll(Finding.problem(CHECK, message, "Take these resources from that extender, or remove it.")
                        .ifAny(shared));
            }
        }
        return Finding.orOk(found, CHECK, "no other GPU scheduler was found");
    }

    private static List<Finding> running(OtherScheduler other, List<JsonNode> pods, DoctorContext context) {
        if (context.isConfined() && !GENERAL.contains(other)) {
            return new NodeOverlap(context, other, pods).findings();
        }
        return running(other)
                .ifAny(pods.stream().map(pod -> ObjectRef.of("Pod", pod).key()).toList());
    }

    private static Finding running(OtherScheduler other) {
        if (GENERAL.contains(other)) {
            return Finding.warning(
                    CHECK,
                    other.name() + " is running, and knows nothing of the devices that Berth has given out",
                    "Keep its pods off Berth's nodes, with a taint or a nodeSelector.");
        }
        return Finding.problem(
                CHECK,
                other.name() + " is still running, and can give a device away a second time",
                "Scale its Deployment to 0, and leave the device plugins running. Berth adopts its pods."
                        + " To run both, give Berth a node-selector.");
    }
}
