package io.gpuberth.scheduler.upkeep;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.NodeFacts;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The record of what Berth has put on a node, so that it takes back its own marks and nobody else's.
 *
 * @param nodeSelector the scope of the Berth that wrote it
 * @param resources the share resources whose totals it advertises
 * @param annotations the keys that it set to keep autoscalers off
 */
public record NodeMarks(String nodeSelector, Set<String> resources, Set<String> annotations) {
    public static final String KEY = "gpuberth.io/marks";

    /** No real total, which a kubelet would enforce against pods that Berth has found room for. */
    public static final long TOTAL = 1_000_000_000_000L;

    /** With the value {@code true}, each keeps one autoscaler from removing the node. */
    public static final List<String> SCALE_DOWN_BLOCKS =
            List.of("cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt");

    private static final int VERSION = 1;
    private static final NodeMarks NONE = new NodeMarks("", Set.of(), Set.of());

    /** Empty if the node's record is unreadable, or of a later version. Such a node is left alone. */
    public static Optional<NodeMarks> of(NodeFacts node) {
        String text = node.annotation(KEY);
        if (text.isEmpty()) {
            return Optional.of(NONE);
        }
        try {
            JsonNode stored = Json.parse(text);
            return Json.count(stored, "version", VERSION) == VERSION
                            && stored.path("nodeSelector").isString()
                    ? Optional.of(new NodeMarks(
                            Json.text(stored.path("nodeSelector")),
                            names(stored.path("resources")),
                            names(stored.path("annotations"))))
                    : Optional.empty();
        } catch (BadInput unreadable) {
            return Optional.empty();
        }
    }

    /** Whether the node's record names a block on scale-down. */
    static boolean blockScaleDown(NodeFacts node) {
        return of(node).filter(recorded -> !recorded.annotations.isEmpty()).isPresent();
    }

    public boolean isEmpty() {
        return resources.isEmpty() && annotations.isEmpty();
    }

    /** Whether a Berth with this scope wrote it, however the selector was spaced or ordered. */
    public boolean isUnder(LabelSelector scope) {
        return nodeSelector.equals(scope.text())
                || LabelSelector.parse(nodeSelector)
                        .filter(recorded ->
                                Set.copyOf(recorded.requirements()).equals(Set.copyOf(scope.requirements())))
                        .isPresent();
    }

    /** Whether the node has a total that is not Berth's. A kubelet leaves 0 behind, which is nobody's. */
    boolean othersAdvertise(NodeFacts node, String resource) {
        long capacity = node.capacity(resource);
        return capacity != 0 && !(capacity == TOTAL && resources.contains(resource));
    }

    /** Whether the node has this annotation, and not as Berth set it. */
    boolean othersAnnotate(NodeFacts node, String key) {
        return node.annotations().containsKey(key)
                && !(node.annotation(key).equals("true") && annotations.contains(key));
    }

    /** The manual's kubectl command relies on the compact form. */
    String text() {
        ObjectNode stored = Json.object().put("version", VERSION).put("nodeSelector", nodeSelector);
        new TreeSet<>(resources).forEach(stored.putArray("resources")::add);
        new TreeSet<>(annotations).forEach(stored.putArray("annotations")::add);
        return stored.toString();
    }

    private static Set<String> names(JsonNode list) {
        if (!list.isArray() || !list.valueStream().allMatch(JsonNode::isString)) {
            throw new BadInput("not a list of names");
        }
        return list.valueStream().map(Json::text).collect(Collectors.toUnmodifiableSet());
    }
}
