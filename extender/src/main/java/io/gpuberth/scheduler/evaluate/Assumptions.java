package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Map;
import java.util.function.Predicate;

/**
 * How the cluster that a pod is judged against differs from the cache's.
 *
 * @param binding the pod's bind has had its turn, so it can rely on bound pods only
 * @param absent pods that the views show, but the states given to the evaluation leave out
 * @param nodes by name, the views that stand in for the cache's
 */
record Assumptions(boolean binding, Predicate<PodInfo> absent, Map<String, NodeView> nodes) {
    static final Assumptions NONE = new Assumptions(false, pod -> false, Map.of());
    static final Assumptions AT_BIND = new Assumptions(true, pod -> false, Map.of());
}
