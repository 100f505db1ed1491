package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What Berth keeps of a pod. Absent text is empty.
 *
 * @param annotations only those that Berth or a vendor reads, and only for pods with extended resources
 * @param reported the kubelet has admitted or rejected it
 * @param unschedulable the scheduler's message, while it finds no node
 * @param hasFinalizer it carries {@link #FINALIZER}
 * @param failure the reason in a failed pod's status
 * @param scheduledAt when a failed pod was bound, in Unix seconds; else 0
 * @param created in Unix seconds. Like the claims and the gang, it is kept only for pods with extended resources
 * @param volumeClaims the names of its PersistentVolumeClaims
 * @param gang the group that a scheduler plugin holds it back with until all can start
 * @param group the group that Berth itself starts it with
 * @param servedByDra the scheduler has made a ResourceClaim for its extended resources
 * @param unreadable what could not be read of it
 */
public record PodFacts(
        String namespace,
        String name,
        String uid,
        long version,
        Map<String, String> labels,
        Map<String, String> annotations,
        PodSpec spec,
        String node,
        PodPhase phase,
        boolean reported,
        boolean deleting,
        String nominatedNode,
        String unschedulable,
        boolean hasFinalizer,
        String failure,
        long scheduledAt,
        long created,
        @Nullable Controller controller,
        List<String> volumeClaims,
        String gang,
        @Nullable GroupMembership group,
        WaitingFacts waiting,
        boolean servedByDra,
        String unreadable) {

    public static final String FINALIZER = "gpuberth.io/hand-off";

    /** No scheduler has this name. It marks a pod that only asks an autoscaler for a node, and never runs. */
    public static final String PLACEHOLDER_SCHEDULER = "berth-placeholder";

    public enum PodPhase {
        PENDING,
        RUNNING,
        FINISHED;

        public static PodPhase of(JsonNode pod) {
            return switch (Json.text(pod.path("status").path("phase"))) {
                case "", "Pending" -> PENDING;
                case "Succeeded", "Failed" -> FINISHED;
                default -> RUNNING;
            };
        }
    }

    public ObjectRef ref() {
        return ObjectRef.pod(namespace, name);
    }

    public MetadataPatch patch() {
        return MetadataPatch.of(ref(), uid);
    }

    public boolean bound() {
        return !node.isEmpty();
    }

    /** Empty when absent. */
    public String annotation(String key) {
        return annotations.getOrDefault(key, "");
    }
}
