package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.RunRecord;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.model.amd.Move;
import io.gpuberth.model.amd.Run;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The merge patch that takes a node to a run's next step, guarded by the version that was read.
 *
 * <p>A drain closes the node with a taint of Berth's own, because a cordon does not say who wants it: one that someone
 * added during the run would be lifted with ours. That taint gives way to DCM's, which the GPU driver's pods tolerate.
 */
final class NodePatch {
    private NodePatch() {}

    static JsonNode of(LiveAmdNode node, Move.Write write) {
        Run run = write.run();
        boolean settled = run.step() == Run.Step.DONE || run.step() == Run.Step.ABANDONED;
        ObjectNode patch =
                base(node, RunRecord.write(run), settled ? null : run.origin().label());
        ObjectNode labels = patch.withObject("/metadata/labels");
        switch (write.labels()) {
            case KEEP -> {}
            case CLEAR -> labels.putNull(AmdKeys.PROFILE).putNull(AmdKeys.PROFILE_STATE);
            case ASK -> labels.put(AmdKeys.PROFILE, run.profile()).putNull(AmdKeys.PROFILE_STATE);
            case CONFIRM -> labels.put(AmdKeys.PROFILE_STATE, "success");
        }
        patch.withArray("/spec/taints").addAll(taints(node, run));
        return patch;
    }

    static JsonNode withdrawal(LiveAmdNode node) {
        return base(node, null, null);
    }

    private static ObjectNode base(LiveAmdNode node, @Nullable String record, @Nullable String origin) {
        ObjectNode patch = Json.object();
        ObjectNode metadata = node.facts().patch().metadata();
        metadata.putObject("annotations").put(AmdKeys.RUN, record);
        metadata.putObject("labels").put(AmdKeys.REPARTITIONING, origin);
        return patch.set("metadata", metadata);
    }

    private static List<JsonNode> taints(LiveAmdNode node, Run run) {
        Instant held =
                node.amd().run() == null ? null : node.amd().run().marks().taint();
        Instant wanted = run.marks().taint();
        boolean changes = !Objects.equals(held, wanted);
        List<JsonNode> taints = new ArrayList<>(node.taints());
        taints.removeIf(
                taint -> NodeTaint.read(taint).key().equals(AmdKeys.REPARTITIONING) || (changes && node.isOurs(taint)));
        if (run.step() == Run.Step.DRAINING) {
            taints.add(new NodeTaint(AmdKeys.REPARTITIONING, "", "NoSchedule").json());
        }
        if (changes && wanted != null) {
            taints.add(AmdKeys.DCM_TAINT.json().put("timeAdded", wanted.toString()));
        }
        return taints;
    }
}
