package io.gpuberth.model.policy;

import io.gpuberth.model.Demand;
import io.gpuberth.model.DevicePolicy;
import io.gpuberth.model.NodeState;

/** Ranks nodes, and the devices within one. */
interface ScoringPolicy extends DevicePolicy {
    /** What taking a node from {@code before} to {@code after} costs. Lower is better. */
    double cost(NodeState before, NodeState after, Demand demand);
}
