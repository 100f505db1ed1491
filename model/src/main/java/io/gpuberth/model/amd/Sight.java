package io.gpuberth.model.amd;

import java.util.List;

/**
 * The input of {@link Procedure}: a snapshot of a node that is being repartitioned, with its pods and the Device Config
 * Manager's Events. It must be read after the {@link Run} reached its present step.
 *
 * @param reports oldest first
 * @param eventsVersion the resource version of the list that the reports came from
 * @param rivals the other nodes that count against the limit on simultaneous runs; needed only in the step
 *     {@code CLAIMED}
 */
public record Sight(
        AmdNode node,
        Taint taint,
        List<Tenant> tenants,
        List<Report> reports,
        long eventsVersion,
        List<AmdNode> rivals) {

    /** Who set DCM's taint. */
    public enum Taint {
        NONE,
        OURS,
        FOREIGN
    }
}
