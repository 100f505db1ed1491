package io.gpuberth.report.doctor;

import io.gpuberth.device.NodeLock;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.Ages;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** What a hand-off can leave behind: a node lock that no pod needs, or a pod that its plugin has not taken up. */
final class HandOffCheck implements DoctorCheck {
    private static final String CHECK = "locks";

    /** Far longer than a bind and its hand-off take. */
    private static final Duration TOO_LONG = Duration.ofMinutes(1);

    @Override
    public List<Finding> run(DoctorContext context) {
        List<Finding> found = new ArrayList<>();
        context.cache().vendors().nodeLocks().forEach(lock -> found.addAll(staleLocks(lock, context)));
        found.addAll(stalledPods(context));
        return Finding.orOk(found, CHECK, "no stale node lock or stalled hand-off");
    }

    private static List<Finding> stalledPods(DoctorContext context) {
        List<String> stalled = new ArrayList<>();
        for (NodeView node : context.cache().views()) {
            node.boundPods().stream()
                    .map(BoundPod::pod)
                    .filter(pod -> pod.facts().phase() == PodFacts.PodPhase.PENDING
                            && !context.cache()
                                    .vendors()
                                    .occupiedLanes(pod, node.idle())
                                    .isEmpty()
                            && Ages.isOlder(
                                    context.podScan().history(pod.facts()).scheduled(), TOO_LONG, context.now()))
                    .forEach(pod -> stalled.add(pod.facts().ref().key() + " on " + node.name()));
        }
        Finding problem = Finding.problem(
                CHECK,
                "a device plugin has not taken up these pods for over a minute, and others wait behind them",
                "Check the kubelet and the device plugin on the node, or delete the pod.");
        return problem.ifAny(stalled);
    }

    private static List<Finding> staleLocks(NodeLock lock, DoctorContext context) {
        List<String> stale = context.cache().views().stream()
                .filter(node -> !node.facts().annotation(lock.key()).isEmpty())
                .filter(node -> lock.holder(node.facts())
                        .map(holder -> isStale(holder, node, context))
                        .orElse(true))
                .map(NodeView::name)
                .toList();
        return Finding.warning(
                        CHECK,
                        "the lock " + lock.key() + " names no pod that needs it, on",
                        "A running Berth removes these within seconds, so check that it runs and may patch nodes."
                                + " By hand: kubectl annotate node NODE " + lock.key() + "-")
                .ifAny(stale);
    }

    private static boolean isStale(NodeLock.LockHolder holder, NodeView node, DoctorContext context) {
        PodInfo pod = context.cache().pod(holder.pod());
        boolean needed = pod != null && NodeLock.neededBy(pod.facts(), node.name());
        return !needed && Ages.isOlder(holder.since(), TOO_LONG, context.now());
    }
}
