package io.gpuberth.model.amd;

import java.util.List;

/**
 * A node and what surrounds it, read after its run reached its present step.
 *
 * @param reports oldest first
 * @param eventsVersion the version of the list that the reports came from
 * @param rivals the other nodes that count against the cap, for a claim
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
