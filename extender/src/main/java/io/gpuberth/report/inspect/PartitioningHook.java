package io.gpuberth.report.inspect;

import io.gpuberth.device.Hook;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchedObjects;
import java.util.Optional;

/** Says how a node's devices are partitioned, for {@code inspect} and the page. Empty for other vendors' nodes. */
public interface PartitioningHook extends Hook {
    Optional<NodeReport.Partitioning> partitioning(NodeFacts node, WatchedObjects documents);
}
