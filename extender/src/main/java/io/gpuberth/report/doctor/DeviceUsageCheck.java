package io.gpuberth.report.doctor;

import io.gpuberth.model.Pool;
import io.gpuberth.report.QuotaUse;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Devices and quotas that hold too much, and pods whose devices are in doubt. */
final class DeviceUsageCheck implements DoctorCheck {
    private static final String CHECK = "devices";

    @Override
    public List<Finding> run(DoctorContext context) {
        ClusterCache cache = context.cache();
        List<String> overfilled = new ArrayList<>();
        Map<String, List<String>> unknown = new TreeMap<>();
        Map<String, List<String>> odd = new TreeMap<>();
        for (NodeView node : cache.views()) {
            for (Pool pool : node.bound().pools()) {
                IntStream.range(0, pool.devices().size())
                        .filter(pool::overfilled)
                        .forEach(at -> overfilled.add(
                                node.name() + "/" + pool.devices().get(at).id()));
            }
            node.boundPods().stream()
                    .filter(boundPod -> !boundPod.fault().isEmpty()
                            && context.options().covers(boundPod.pod().facts().namespace()))
                    .forEach(boundPod -> (boundPod.unlocated().isEmpty() ? odd : unknown)
                            .computeIfAbsent(boundPod.fault(), unused -> new ArrayList<>())
                            .add(boundPod.pod().facts().ref().key()));
        }
        List<Finding> found = new ArrayList<>();
        Finding.problem(
                        CHECK,
                        "pods hold more than the device has, on",
                        "berth inspect NODE shows the pods. Delete one, so that it is placed again.")
                .ifAny(overfilled)
                .forEach(found::add);
        unknown.forEach((fault, pods) -> found.add(Finding.warning(
                        CHECK,
                        "a pod's device is unknown (" + fault + "), so it is counted on all of its node's",
                        "Delete the pod and create it again through Berth's scheduler.")
                .about(pods)));
        odd.forEach((fault, pods) -> found.add(Finding.warning(
                        CHECK,
                        "a pod's record is odd (" + fault + "), so it is counted on the devices that it names",
                        "If its device has gone, delete the pod. Otherwise this ends with the pod.")
                .about(pods)));
        List<String> overQuota = QuotaUse.all(cache, false).stream()
                .filter(use -> use.used() > use.hard() && context.options().covers(use.namespace()))
                .map(use -> use.namespace() + "/" + use.name() + " (" + use.resource() + ")")
                .toList();
        String remedy = "Raise the quota, or end pods. Until then it gets no more.";
        found.addAll(Finding.warning(CHECK, "a namespace holds more than its quota allows", remedy)
                .ifAny(overQuota));
        return Finding.orOk(found, CHECK, "no device is overfilled, and every pod's device is known");
    }
}
