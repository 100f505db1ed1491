package io.gpuberth.model.scaleup;

import java.util.List;

/**
 * The nodes to ask for. A kind of pod is named by its position among the {@link UnplacedPods} that were planned.
 *
 * @param nodes for each placeholder, the kind that it is modelled on. One for each new node comes first, then one for
 *     each idle node that a waiting group needs as well, since an autoscaler would fit a placeholder there.
 * @param waiting for each kind, how many of its pods wait for a new node
 */
public record ScaleUpPlan(List<Integer> nodes, List<Integer> waiting) {}
