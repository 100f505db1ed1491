package io.gpuberth.report.doctor;

import io.gpuberth.device.NodeLock;
import io.gpuberth.device.PodInfo;
import io.gpuberth.report.Ages;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;

/** Node locks that name no pod that needs them. */
final class StaleLockCheck implements DoctorCheck {
    @Override
    public List<Finding> run(DoctorContext context) {
        return context.cache().vendors().nodeLocks().stream()
                .flatMap(lock -> check(lock, context).stream())
                .toList();
    }

    private static List<Finding> check(NodeLock lock, DoctorContext context) {
        List<String> stale = context.cache().views().stream()
                .filter(node -> !node.facts().annotation(lock.key()).isEmpty())
                .filter(node -> lock.holder(node.facts())
                        .map(holder -> isStale(holder, node, context))
                        .orElse(true))
                .map(NodeView::name)
                .toList();
        return Finding.warning(
                        HandOffCheck.CHECK,
                        "the lock " + lock.key() + " names no pod that needs it, on",
                        "A running Berth removes these within seconds, so check that it runs and may patch nodes."
                                + " By hand: kubectl annotate node NODE " + lock.key() + "-")
                .ifAny(stale);
    }

    private static boolean isStale(NodeLock.LockHolder holder, NodeView node, DoctorContext context) {
        PodInfo pod = context.cache().pod(holder.pod());
        boolean needed = pod != null && NodeLock.neededBy(pod.facts(), node.name());
        return !needed && Ages.isOlder(holder.since(), HandOffCheck.TOO_LONG, context.now());
    }
}
