package io.gpuberth.report.doctor;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.NodeLock;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Pool;
import io.gpuberth.report.Ages;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.ShareQuota;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What is held on the nodes: locks, hand-offs, devices and quota. */
final class AllocationChecks {
    static final String LOCKS = "locks";
    static final String DEVICES = "devices";

    /** Far longer than a bind and its hand-off take. */
    private static final Duration TOO_LONG = Duration.ofMinutes(1);

    private AllocationChecks() {}

    static List<Finding> locks(ClusterCache cache, List<NodeView> nodes, PodScan seen, Instant now) {
        List<String> stale = new ArrayList<>();
        List<String> stalled = new ArrayList<>();
        for (NodeView node : nodes) {
            String lock = node.facts().annotation(NodeLock.KEY);
            Optional<ObjectRef> holder = NodeLock.holder(node.facts());
            boolean needed = holder.map(cache::pod)
                    .filter(pod -> NodeLock.neededBy(pod.facts(), node.name()))
                    .isPresent();
            if (!lock.isEmpty()
                    && !needed
                    && (holder.isEmpty() || Ages.isOlder(lock.split(",", 2)[0], TOO_LONG, now))) {
                stale.add(node.name());
            }
            node.boundPods().stream()
                    .map(BoundPod::pod)
                    .filter(pod -> pod.facts().phase() == PodFacts.Phase.PENDING
                            && !cache.vendors().occupiedLanes(pod, node.idle()).isEmpty()
                            && Ages.isOlder(seen.timeline(pod.facts()).scheduled(), TOO_LONG, now))
                    .forEach(pod -> stalled.add(pod.facts().ref().key() + " on " + node.name()));
        }
        return Finding.orOk(
                Stream.concat(
                                Finding.warning(
                                                LOCKS,
                                                "the lock " + NodeLock.KEY + " names no pod that needs it, on",
                                                "A running Berth removes these within seconds, so check that it runs and may patch nodes."
                                                        + " By hand: kubectl annotate node NODE " + NodeLock.KEY + "-")
                                        .ifAny(stale),
                                Finding.problem(
                                                LOCKS,
                                                "a device plugin has not taken up these pods for over a minute, and others wait behind them",
                                                "Check the kubelet and the device plugin on the node, or delete the pod.")
                                        .ifAny(stalled))
                        .toList(),
                LOCKS,
                "no stale node lock or stalled hand-off");
    }

    static List<Finding> devices(ClusterCache cache, List<NodeView> nodes, Doctor.Given given) {
        List<String> overfilled = new ArrayList<>();
        Map<String, List<String>> unknown = new TreeMap<>();
        Map<String, List<String>> odd = new TreeMap<>();
        for (NodeView node : nodes) {
            for (Pool pool : node.bound().pools()) {
                IntStream.range(0, pool.devices().size())
                        .filter(pool::overfilled)
                        .forEach(at -> overfilled.add(
                                node.name() + "/" + pool.devices().get(at).id()));
            }
            node.boundPods().stream()
                    .filter(boundPod -> !boundPod.fault().isEmpty()
                            && given.covers(boundPod.pod().facts()))
                    .forEach(boundPod -> (boundPod.unlocated().isEmpty() ? odd : unknown)
                            .computeIfAbsent(boundPod.fault(), unused -> new ArrayList<>())
                            .add(boundPod.pod().facts().ref().key()));
        }
        List<Finding> found = new ArrayList<>();
        Finding.problem(
                        DEVICES,
                        "pods hold more than the device has, on",
                        "berth inspect NODE shows the pods. Delete one, so that it is placed again.")
                .ifAny(overfilled)
                .forEach(found::add);
        unknown.forEach((fault, pods) -> found.add(Finding.warning(
                        DEVICES,
                        "a pod's device is unknown (" + fault + "), so it is counted on all of its node's",
                        "Delete the pod and create it again through Berth's scheduler.")
                .about(pods)));
        odd.forEach((fault, pods) -> found.add(Finding.warning(
                        DEVICES,
                        "a pod's record is odd (" + fault + "), so it is counted on the devices that it names",
                        "If its device has gone, delete the pod. Otherwise this ends with the pod.")
                .about(pods)));
        Finding.warning(
                        DEVICES,
                        "a namespace holds more than its quota allows",
                        "Raise the quota, or end pods. Until then it gets no more.")
                .ifAny(overQuota(cache, given))
                .forEach(found::add);
        return Finding.orOk(found, DEVICES, "no device is overfilled, and every pod's device is known");
    }

    private static List<String> overQuota(ClusterCache cache, Doctor.Given given) {
        List<String> over = new ArrayList<>();
        for (ShareQuota quota : cache.quotas().all()) {
            for (ManagedResource resource : cache.vendors().resources()) {
                Long hard = quota.hard().get(resource.name());
                if (hard != null
                        && given.covers(quota.namespace())
                        && cache.quotas().used(quota, resource, assumed -> false) > hard) {
                    over.add(quota.namespace() + "/" + quota.name() + " (" + resource.name() + ")");
                }
            }
        }
        return over;
    }
}
