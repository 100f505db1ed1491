package io.gpuberth.scheduler.evaluate;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where all the members of a group fit at once, or why they do not.
 *
 * @param nodes by UID, in the order in which the members were placed; empty with a refusal
 * @param devices by UID
 */
public record GroupPlacement(
        Map<String, String> nodes,
        Map<String, Allocation> devices,
        @Nullable Refusal refusal) {
    static GroupPlacement of(List<GroupTrial.PlacedMember> placed) {
        Map<String, String> nodes = new LinkedHashMap<>();
        Map<String, Allocation> devices = new HashMap<>();
        for (GroupTrial.PlacedMember each : placed) {
            nodes.put(each.member().pod().uid(), each.before().name());
            devices.put(each.member().pod().uid(), each.devices());
        }
        return new GroupPlacement(Collections.unmodifiableMap(nodes), devices, null);
    }

    /** No eviction for one member alone would help. */
    static GroupPlacement refused(Reason reason, String sentence) {
        return new GroupPlacement(Map.of(), Map.of(), Refusal.never(reason, "", sentence));
    }
}
