package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Taint;
import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Sight;
import java.time.Instant;
import java.util.List;

/** An AMD node as it was just read from the API server. */
public record Machine(Node object, NodeFacts facts, AmdNode amd) {
    public String name() {
        return facts.name();
    }

    Sight.Taint taint() {
        List<Taint> dcm = taints().stream().filter(Machine::isDcmTaint).toList();
        return dcm.isEmpty()
                ? Sight.Taint.NONE
                : dcm.stream().allMatch(this::isOurs) ? Sight.Taint.OURS : Sight.Taint.FOREIGN;
    }

    List<Taint> taints() {
        return object.getSpec() == null ? List.of() : object.getSpec().getTaints();
    }

    /** The time tells ours from one that someone put in its place. */
    boolean isOurs(Taint taint) {
        Instant added = amd.run() == null ? null : amd.run().marks().taint();
        return added != null && isDcmTaint(taint) && added.toString().equals(taint.getTimeAdded());
    }

    private static boolean isDcmTaint(Taint taint) {
        return AmdVendor.isDcmTaint(new NodeTaint(taint.getKey(), "", taint.getEffect()));
    }
}
