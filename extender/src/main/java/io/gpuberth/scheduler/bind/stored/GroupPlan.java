package io.gpuberth.scheduler.bind.stored;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;

/**
 * Where the members of a group are to go. The Binding of the first member carries it, so that every replica keeps the
 * room of the others from the moment that the group has started.
 *
 * @param uid of the pod that carries it, since a copied manifest has the annotation too
 * @param nodes by UID of a member, in the order in which they were placed
 */
public record GroupPlan(
        int version, @Nullable String uid, @Nullable Map<String, String> nodes) {
    public static final String KEY = "gpuberth.io/group-plan";

    private static final int VERSION = 1;

    public static String write(String uid, Map<String, String> nodes) {
        return Json.MAPPER.writeValueAsString(new GroupPlan(VERSION, uid, nodes));
    }

    /** Empty without a plan that can be read. That costs the members their room, and no pod a device. */
    public static Map<String, String> nodesOf(PodFacts pod) {
        try {
            GroupPlan plan = StoredJson.read(pod.annotation(KEY), new TypeReference<GroupPlan>() {}, "a plan");
            return plan == null
                            || plan.version != VERSION
                            || !pod.uid().equals(plan.uid)
                            || plan.nodes == null
                            || !plan.nodes.values().stream().allMatch(node -> node != null && ObjectRef.isName(node))
                    ? Map.of()
                    : plan.nodes;
        } catch (BadInput unreadable) {
            return Map.of();
        }
    }
}
