package io.gpuberth.report.simulate;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.NodeState;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A node before a replay.
 *
 * @param models of its devices, as the input names them
 * @param facts null for a node of a CSV file, which has no labels or taints
 */
record ReplayNode(
        String name,
        Set<String> models,
        NodeState state,
        @Nullable NodeFacts facts) {
    private static final String HOSTNAME = "kubernetes.io/hostname";

    /** A new node like this one. It has no name, so a pod that is pinned to the original does not take it. */
    ReplayNode copy() {
        if (facts == null) {
            return this;
        }
        Map<String, String> labels = new HashMap<>(facts.labels());
        labels.replace(HOSTNAME, "");
        return new ReplayNode(
                "",
                models,
                state,
                new NodeFacts("", "", 0, labels, Map.of(), Map.of(), Map.of(), facts.taints(), false, true, ""));
    }
}
