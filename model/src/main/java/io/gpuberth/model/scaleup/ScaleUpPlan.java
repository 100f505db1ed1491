package io.gpuberth.model.scaleup;

import java.util.List;

/**
 * The nodes to ask for. A group is named by its position among the {@link UnplacedPods} that were planned.
 *
 * @param nodes for each new node, the group whose pod is the first on it
 * @param waiting for each group, how many of its pods wait for one of those nodes
 */
public record ScaleUpPlan(List<Integer> nodes, List<Integer> waiting) {}
