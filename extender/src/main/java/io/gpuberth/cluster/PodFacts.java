package io.gpuberth.cluster;

import java.util.Map;

/**
 * What Berth keeps of a pod. Absent text is empty.
 *
 * @param annotations only those that Berth or a vendor reads, and only for pods with extended resources
 * @param reported the kubelet has admitted or rejected it
 * @param unschedulable the scheduler's message, while it finds no node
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
        Phase phase,
        boolean reported,
        boolean deleting,
        String nominatedNode,
        String unschedulable) {

    public enum Phase {
        PENDING,
        RUNNING,
        FINISHED
    }

    public Ref ref() {
        return Ref.pod(namespace, name);
    }

    public Patch patch() {
        return Patch.of(ref(), uid);
    }

    public boolean bound() {
        return !node.isEmpty();
    }

    /** Empty when absent. */
    public String annotation(String key) {
        return annotations.getOrDefault(key, "");
    }
}
