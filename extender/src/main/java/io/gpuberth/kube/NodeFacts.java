package io.gpuberth.kube;

import io.gpuberth.model.Host;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What Berth keeps of a node.
 *
 * @param annotations only those that Berth or a vendor reads
 * @param allocatable CPU in thousandths, as in {@code capacity}
 * @param ready false only if its condition Ready says otherwise
 * @param kubeletVersion such as {@code v1.34.3}; empty when unknown
 */
public record NodeFacts(
        String name,
        String uid,
        long version,
        Map<String, String> labels,
        Map<String, String> annotations,
        Map<String, Long> capacity,
        Map<String, Long> allocatable,
        List<NodeTaint> taints,
        boolean cordoned,
        boolean ready,
        String kubeletVersion) {

    public ObjectRef ref() {
        return ObjectRef.node(name);
    }

    public MetadataPatch patch() {
        return MetadataPatch.of(ref(), uid).at(version);
    }

    /** Empty when absent. */
    public String annotation(String key) {
        return annotations.getOrDefault(key, "");
    }

    /** Empty when absent. */
    public String label(String key) {
        return labels.getOrDefault(key, "");
    }

    public long capacity(String resource) {
        return capacity.getOrDefault(resource, 0L);
    }

    public long allocatable(String resource) {
        return allocatable.getOrDefault(resource, 0L);
    }

    /** As it would be with these annotations written. */
    public NodeFacts annotated(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(annotations);
        all.putAll(more);
        return new NodeFacts(
                name, uid, version, labels, all, capacity, allocatable, taints, cordoned, ready, kubeletVersion);
    }

    public Host host() {
        return new Host(allocatable("cpu"), allocatable("memory"));
    }
}
