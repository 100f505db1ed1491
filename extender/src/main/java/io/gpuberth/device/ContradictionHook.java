package io.gpuberth.device;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.Pool;
import java.util.Collection;
import java.util.Optional;

/** For a plugin whose pods can show that the node's inventory is wrong. */
public interface ContradictionHook extends Hook {
    Optional<Disagreement> contradiction(Pool pool, NodeFacts node, Collection<PodInfo> bound);
}
