package io.gpuberth.scheduler.evaluate;

import io.gpuberth.model.NodeState;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.NodeView;
import org.jspecify.annotations.Nullable;

/**
 * One rule that a node must meet for one pod. To add a rule, implement this and list it in {@link PodEvaluation}: filter,
 * preempt, bind, the requeuing of pods and explain all take their answers from that list.
 */
interface Constraint {
    /**
     * Why the pod cannot go on the node, or null. It runs for every node, so it reads memory only.
     *
     * @param state the devices' loads to judge by, which may leave out some of the node's pods, such as victims
     */
    @Nullable
    Refusal refusal(NodeView node, NodeState state);
}
