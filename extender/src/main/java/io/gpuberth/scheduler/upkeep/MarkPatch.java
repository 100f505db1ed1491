package io.gpuberth.scheduler.upkeep;

import io.gpuberth.input.Json;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.NodeFacts;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One write that leaves a node with the marks {@code wanted} and the record of them. It is guarded by the node's
 * version, so a mark that somebody has taken over meanwhile is safe.
 *
 * @param totalsToSet the wanted resources whose totals are missing or zeroed
 */
public record MarkPatch(NodeFacts node, NodeMarks recorded, NodeMarks wanted, List<String> totalsToSet) {

    static MarkPatch to(NodeMarks wanted, NodeFacts node, NodeMarks recorded) {
        return new MarkPatch(
                node,
                recorded,
                wanted,
                wanted.resources().stream()
                        .filter(each ->
                                node.capacity(each) != NodeMarks.TOTAL || node.allocatable(each) != NodeMarks.TOTAL)
                        .sorted()
                        .toList());
    }

    /** Takes all marks back, under whichever scope they were made. Empty if the node's record cannot be read. */
    public static Optional<MarkPatch> removal(NodeFacts node) {
        return NodeMarks.of(node)
                .map(recorded -> to(new NodeMarks(recorded.nodeSelector(), Set.of(), Set.of()), node, recorded));
    }

    public List<String> totalsToRemove() {
        return recorded.resources().stream()
                .filter(each -> !wanted.resources().contains(each))
                .filter(each -> node.capacity().containsKey(each) && !recorded.othersAdvertise(node, each))
                .sorted()
                .toList();
    }

    public List<String> annotationsToSet() {
        return NodeMarks.SCALE_DOWN_BLOCKS.stream()
                .filter(key -> wanted.annotations().contains(key)
                        && !node.annotations().containsKey(key))
                .toList();
    }

    public List<String> annotationsToRemove() {
        return NodeMarks.SCALE_DOWN_BLOCKS.stream()
                .filter(key -> !wanted.annotations().contains(key))
                .filter(key -> node.annotations().containsKey(key) && !recorded.othersAnnotate(node, key))
                .toList();
    }

    public boolean isEmpty() {
        return !changesRecord() && totalsToSet.isEmpty() && annotationsToSet().isEmpty();
    }

    /** Whether it takes the right to patch {@code nodes/status}, and not just {@code nodes}. */
    boolean changesStatus() {
        return !totalsToSet.isEmpty() || !totalsToRemove().isEmpty();
    }

    /** The part that needs no right to patch {@code nodes/status}. */
    MarkPatch withoutStatus() {
        return new MarkPatch(
                node,
                recorded,
                new NodeMarks(wanted.nodeSelector(), recorded.resources(), wanted.annotations()),
                List.of());
    }

    public CompletableFuture<JsonNode> send(Cluster cluster) {
        if (!changesStatus()) {
            return cluster.patch(metadata());
        }
        // A write to a node's status may change its annotations too.
        ObjectNode body = Json.object().set("metadata", metadata().metadata());
        for (String field : List.of("capacity", "allocatable")) {
            ObjectNode amounts = body.withObjectProperty("status").putObject(field);
            totalsToSet.forEach(resource -> amounts.put(resource, Long.toString(NodeMarks.TOTAL)));
            totalsToRemove().forEach(amounts::putNull);
        }
        return cluster.patchStatus(node.ref(), body);
    }

    private MetadataPatch metadata() {
        Map<String, String> set = new HashMap<>();
        Set<String> removed = new HashSet<>(annotationsToRemove());
        annotationsToSet().forEach(key -> set.put(key, "true"));
        if (wanted.isEmpty()) {
            removed.add(NodeMarks.KEY);
        } else {
            set.put(NodeMarks.KEY, wanted.text());
        }
        return node.patch().annotate(set).remove(removed);
    }

    private boolean changesRecord() {
        return wanted.isEmpty() ? !node.annotation(NodeMarks.KEY).isEmpty() : !wanted.equals(recorded);
    }
}
