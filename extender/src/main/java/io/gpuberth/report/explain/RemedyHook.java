package io.gpuberth.report.explain;

import io.gpuberth.device.Hook;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.Optional;

/** Lets a vendor suggest a change to a node that would make a pod fit, for {@code explain} and the page. */
public interface RemedyHook extends Hook {
    /** @param nodes those that the scheduler would take, but where no eviction would make the pod fit */
    Optional<Explanation.Remedy> remedy(PodInfo pod, List<NodeView> nodes, WatchedObjects documents);
}
