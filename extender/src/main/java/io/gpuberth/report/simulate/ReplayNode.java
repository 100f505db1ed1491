package io.gpuberth.report.simulate;

import io.gpuberth.model.NodeState;
import java.util.Set;

/**
 * A node before a replay.
 *
 * @param models of its devices, as the input names them
 */
record ReplayNode(String name, Set<String> models, NodeState state) {}
