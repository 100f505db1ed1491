package io.gpuberth.device;

import io.gpuberth.kube.NodeFacts;
import java.util.Map;

/** For a plugin that overwrites what it said of a node before. */
public interface RecallHook extends Hook {
    /**
     * What a vendor remembers of a node.
     *
     * @param seen passed back to the next {@link #recall}
     * @param annotations what the node should carry, so that a restart loses nothing; empty text removes one
     */
    record Recollection(Map<String, String> seen, Map<String, String> annotations) {
        public static final Recollection NONE = new Recollection(Map.of(), Map.of());
    }

    Recollection recall(NodeFacts node, Map<String, String> seenBefore);
}
