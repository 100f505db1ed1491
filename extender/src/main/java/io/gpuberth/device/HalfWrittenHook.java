package io.gpuberth.device;

import io.gpuberth.kube.NodeFacts;
import java.util.Optional;

/** For a plugin that writes a node in two steps. */
public interface HalfWrittenHook extends Hook {
    /** Why the change since {@code before} looks like only the first step. */
    Optional<Disagreement> halfWritten(NodeFacts before, NodeFacts node);
}
