package io.gpuberth.report.doctor;

import io.gpuberth.device.NodeLock;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.Ages;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.Optional;

/** Node locks that name no pod that needs them. */
final class StaleLockCheck implements DoctorCheck {
    @Override
    public List<Finding> run(DoctorContext context) {
        List<String> stale = context.cache().views().stream()
                .filter(node -> isStale(node, context))
                .map(NodeView::name)
                .toList();
        return Finding.warning(
                        HandOffCheck.CHECK,
                        "the lock " + NodeLock.KEY + " names no pod that needs it, on",
                        "A running Berth removes these within seconds, so check that it runs and may patch nodes."
                                + " By hand: kubectl annotate node NODE " + NodeLock.KEY + "-")
                .ifAny(stale);
    }

    private static boolean isStale(NodeView node, DoctorContext context) {
        String lock = node.facts().annotation(NodeLock.KEY);
        Optional<ObjectRef> holder = NodeLock.holder(node.facts());
        boolean needed = holder.map(context.cache()::pod)
                .filter(pod -> NodeLock.neededBy(pod.facts(), node.name()))
                .isPresent();
        return !lock.isEmpty()
                && !needed
                && (holder.isEmpty() || Ages.isOlder(lock.split(",", 2)[0], HandOffCheck.TOO_LONG, context.now()));
    }
}
