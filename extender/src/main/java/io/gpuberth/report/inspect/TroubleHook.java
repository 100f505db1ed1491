package io.gpuberth.report.inspect;

import io.gpuberth.device.Hook;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchedObjects;
import java.util.Optional;

/** Says what is wrong with how a node is partitioned, which shows in no pool while the node advertises no devices. */
public interface TroubleHook extends Hook {
    Optional<String> trouble(NodeFacts node, WatchedObjects watchedObjects);
}
