package io.gpuberth.scheduler.bind.stored;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Grant;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;

/**
 * Where the members of a group are to go. The Binding of the first member carries it, so that every replica keeps the
 * room of the others from the moment that the group has started.
 *
 * @param uid of the pod that carries it, since a copied manifest has the annotation too
 * @param nodes by UID of a member, in the order in which they were placed
 * @param devices by UID, the ids for members that share a node, where another choice might not leave room for all
 */
public record GroupPlan(
        int version,
        @Nullable String uid,
        @Nullable Map<String, String> nodes,
        @Nullable Map<String, Set<String>> devices) {
    public static final String KEY = "gpuberth.io/group-plan";

    private static final int VERSION = 1;

    private static final GroupPlan NONE = new GroupPlan(VERSION, null, null, null);

    public static String write(String uid, Map<String, String> nodes, Map<String, Allocation> allocations) {
        Map<String, Long> membersByNode =
                nodes.values().stream().collect(Collectors.groupingBy(node -> node, Collectors.counting()));
        Map<String, Set<String>> devices = new TreeMap<>();
        allocations.forEach((member, allocation) -> {
            if (membersByNode.getOrDefault(nodes.get(member), 0L) > 1) {
                devices.put(
                        member,
                        allocation.grants().stream().map(Grant::device).collect(Collectors.toCollection(TreeSet::new)));
            }
        });
        String text = Json.MAPPER.writeValueAsString(new GroupPlan(VERSION, uid, nodes, devices));
        // The API server's limit is for all of a pod's annotations together.
        return text.length() <= Limits.ANNOTATION_CHARS / 2
                ? text
                : Json.MAPPER.writeValueAsString(new GroupPlan(VERSION, uid, nodes, Map.of()));
    }

    /** Empty without a plan that can be read. That costs the members their room, and no pod a device. */
    public static Map<String, String> nodesOf(PodFacts pod) {
        Map<String, String> nodes = read(pod).nodes;
        return nodes != null && nodes.values().stream().allMatch(node -> node != null && ObjectRef.isName(node))
                ? nodes
                : Map.of();
    }

    public static Map<String, Set<String>> devicesOf(PodFacts pod) {
        Map<String, Set<String>> devices = read(pod).devices;
        return devices != null
                        && devices.values().stream()
                                .allMatch(ids -> ids != null && ids.stream().allMatch(Objects::nonNull))
                ? devices
                : Map.of();
    }

    private static GroupPlan read(PodFacts pod) {
        try {
            GroupPlan plan = StoredJson.read(pod.annotation(KEY), new TypeReference<GroupPlan>() {}, "a plan");
            return plan != null && plan.version == VERSION && pod.uid().equals(plan.uid) ? plan : NONE;
        } catch (BadInput unreadable) {
            return NONE;
        }
    }
}
