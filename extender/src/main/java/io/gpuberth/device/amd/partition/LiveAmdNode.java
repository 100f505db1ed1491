package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Sight;
import java.time.Instant;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * An AMD node as it was just read from the API server.
 *
 * @param taints as stored, since a patch must give back each one whole
 */
public record LiveAmdNode(NodeFacts facts, AmdNode amd, List<JsonNode> taints) {
    public String name() {
        return facts.name();
    }

    Sight.Taint dcmTaint() {
        List<JsonNode> dcm = taints.stream().filter(LiveAmdNode::isDcmTaint).toList();
        if (dcm.isEmpty()) {
            return Sight.Taint.NONE;
        }
        return dcm.stream().allMatch(this::isOurs) ? Sight.Taint.OURS : Sight.Taint.FOREIGN;
    }

    /** The time tells the taint that this node's run added from one that someone put in its place. */
    boolean isOurs(JsonNode taint) {
        Instant added = amd.run() == null ? null : amd.run().marks().taint();
        return added != null && isDcmTaint(taint) && added.toString().equals(Json.text(taint.path("timeAdded")));
    }

    private static boolean isDcmTaint(JsonNode taint) {
        return AmdVendor.isDcmTaint(NodeTaint.read(taint));
    }
}
