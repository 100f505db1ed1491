package io.gpuberth.model.room;

import io.gpuberth.model.Allocation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the planner cannot know about where a pod may go. It checks devices, CPU and memory itself. */
public interface MoveRules {
    /** Whether the pod could run on the node whichever pods leave it, as by taints and selectors. */
    boolean accepts(String pod, String node);

    /**
     * The devices that the pod would get, or null if some rule refuses it. Asked only where {@link Fit} finds room.
     *
     * @param node without the pod
     * @param earlier the moves that are made by then; not to be kept
     */
    @Nullable
    Allocation place(DevicePod pod, PlannedNode node, List<PlannedMove> earlier);
}
