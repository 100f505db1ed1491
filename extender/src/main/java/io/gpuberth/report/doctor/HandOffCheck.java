package io.gpuberth.report.doctor;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.Ages;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Bound pods that their device plugin has not taken up. */
public final class HandOffCheck implements DoctorCheck {
    public static final String CHECK = "locks";

    /** Far longer than a bind and its hand-off take. */
    public static final Duration TOO_LONG = Duration.ofMinutes(1);

    @Override
    public List<Finding> run(DoctorContext context) {
        List<String> stalled = new ArrayList<>();
        for (NodeView node : context.cache().views()) {
            node.boundPods().stream()
                    .map(BoundPod::pod)
                    .filter(pod -> pod.facts().phase() == PodFacts.Phase.PENDING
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
        return Finding.orOk(problem.ifAny(stalled), CHECK, "no stale node lock or stalled hand-off");
    }
}
