package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.GroupPlan;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's groups, and the room that is kept for their members. The public methods are safe on any thread.
 *
 * <pre>
 *   waiting --filter or bind finds a plan--> expected --the first Binding stores a plan--> started
 *   (holds nothing)  ^---no Binding soon-----' (held in this replica's memory)            (held by every replica)
 * </pre>
 */
public final class PodGroups {
    /** One pod's plan, read once. */
    private record StoredGroupPlan(
            String podKey, String text, Map<String, String> nodes, Map<String, Set<String>> devices) {}

    /** Told of each planned node whose room may have changed. The member is null if it has gone. */
    interface RoomListener {
        void changed(@Nullable PodInfo member, String node);
    }

    private final Map<String, PodGroup> byKey = new ConcurrentHashMap<>();
    private final Map<String, String> keysByPodKey = new HashMap<>();

    /** By group. A plan gives the members' nodes by UID. */
    private final Map<String, Map<String, String>> expected = new ConcurrentHashMap<>();

    private final Map<String, StoredGroupPlan> stored = new ConcurrentHashMap<>();

    /** The pod's group, if the pod waits for devices and the group has yet to start. The pod may be newer than the watch. */
    public Optional<PodGroup> starting(PodInfo pod) {
        String key = keyOf(pod);
        if (key == null
                || pod.facts().bound()
                || !pod.demand().wantsDevices()
                || !pod.fault().isEmpty()) {
            return Optional.empty();
        }
        String podKey = pod.facts().ref().key();
        PodGroup group = byKey.get(key);
        if (group == null) {
            return Optional.of(new PodGroup(key, Map.of(podKey, pod)));
        }
        return group.hasStarted()
                ? Optional.empty()
                : Optional.of(pod.equals(group.byPodKey().get(podKey)) ? group : group.with(pod));
    }

    /** Those that have yet to start, and have a pod that waits for devices. */
    public List<PodGroup> waiting() {
        return byKey.values().stream()
                .filter(group -> !group.members().isEmpty())
                .toList();
    }

    /** The node on which room is kept for a member. */
    public Optional<String> plannedNode(PodInfo pod) {
        String key = keyOf(pod);
        return key == null ? Optional.empty() : Optional.ofNullable(planOf(key).get(pod.uid()));
    }

    /** Whether a started group counts on room for the pod. */
    public boolean isPromised(PodInfo pod) {
        StoredGroupPlan plan = storedPlanOf(pod);
        return plan != null && plan.nodes().containsKey(pod.uid());
    }

    /** The ids of the devices that a started group has planned for the pod. Empty where any would do. */
    public Set<String> plannedDevices(PodInfo pod) {
        StoredGroupPlan plan = storedPlanOf(pod);
        return plan == null ? Set.of() : plan.devices().getOrDefault(pod.uid(), Set.of());
    }

    /** Those of the pods for which a started group has room on the node, in the order of their plans. */
    List<PodInfo> promisedOn(String node, List<PodInfo> pods) {
        if (stored.isEmpty()) {
            return List.of();
        }
        Map<String, PodInfo> byUid = new HashMap<>();
        pods.forEach(pod -> byUid.put(pod.uid(), pod));
        return pods.stream()
                .flatMap(pod -> Stream.ofNullable(keyOf(pod)))
                .distinct()
                .sorted()
                .flatMap(key -> Stream.ofNullable(stored.get(key)))
                .flatMap(plan -> plan.nodes().entrySet().stream())
                .filter(planned -> planned.getValue().equals(node))
                .flatMap(planned -> Stream.ofNullable(byUid.get(planned.getKey())))
                .distinct()
                .toList();
    }

    /** The pod may be finished. Null stands for one that is gone. */
    void setPod(String podKey, @Nullable PodInfo pod, RoomListener listener) {
        String after = pod == null || (pod.facts().phase() == PodFacts.PodPhase.FINISHED && !hasSucceeded(pod))
                ? null
                : keyOf(pod);
        String before = after == null ? keysByPodKey.remove(podKey) : keysByPodKey.put(podKey, after);
        if (before != null && !before.equals(after)) {
            update(before, podKey, null, listener);
        }
        if (after != null) {
            update(after, podKey, pod, listener);
        }
    }

    /** Does nothing once the group has started. */
    void expect(String key, Map<String, String> nodes, RoomListener listener) {
        PodGroup group = byKey.get(key);
        if (group != null && !group.hasStarted()) {
            Map<String, String> before = planOf(key);
            expected.compute(key, (unused, old) -> nodes.isEmpty() ? null : nodes);
            announce(key, before, listener);
        }
    }

    /** Ends that very expectation, and not an equal one that has renewed it. */
    @SuppressWarnings("ReferenceEquality")
    void expire(String key, Map<String, String> nodes, RoomListener listener) {
        if (expected.get(key) == nodes) {
            expect(key, Map.of(), listener);
        }
    }

    private void update(String key, String podKey, @Nullable PodInfo pod, RoomListener listener) {
        Map<String, String> before = planOf(key);
        PodGroup old = byKey.get(key);
        Map<String, PodInfo> pods = new HashMap<>(old == null ? Map.of() : old.byPodKey());
        pods.compute(podKey, (unused, known) -> pod);
        PodGroup group = pods.isEmpty() ? null : new PodGroup(key, pods);
        StoredGroupPlan known = stored.get(key);
        StoredGroupPlan plan = group == null || !group.hasStarted() ? null : newestPlan(pods, known);
        stored.compute(key, (unused, replaced) -> plan);
        byKey.compute(key, (unused, replaced) -> group);
        if (group == null || group.hasStarted() || group.missing() > 0) {
            expected.remove(key);
        }
        if (!Objects.equals(plan, known) || !before.equals(planOf(key))) {
            announce(key, before, listener);
            if (plan != null) {
                // They may have been made without knowing of this one.
                List.copyOf(expected.keySet()).stream()
                        .filter(other -> !Collections.disjoint(
                                planOf(other).values(), plan.nodes().values()))
                        .forEach(other -> expect(other, Map.of(), listener));
            }
        }
    }

    /** A Job's earlier waves have left plans on pods that succeeded. */
    private static @Nullable StoredGroupPlan newestPlan(Map<String, PodInfo> pods, @Nullable StoredGroupPlan known) {
        return pods.values().stream()
                .map(PodInfo::facts)
                .filter(pod -> pod.bound() && !pod.annotation(GroupPlan.KEY).isEmpty())
                .max(Comparator.comparing((PodFacts pod) -> pod.phase() != PodFacts.PodPhase.FINISHED)
                        .thenComparingLong(PodFacts::created)
                        .thenComparing(PodFacts::name))
                .map(pod -> known != null
                                && known.podKey().equals(pod.ref().key())
                                && known.text().equals(pod.annotation(GroupPlan.KEY))
                        ? known
                        : new StoredGroupPlan(
                                pod.ref().key(),
                                pod.annotation(GroupPlan.KEY),
                                GroupPlan.nodesOf(pod),
                                GroupPlan.devicesOf(pod)))
                .orElse(null);
    }

    private void announce(String key, Map<String, String> before, RoomListener listener) {
        Map<String, PodInfo> live = new HashMap<>();
        Stream.ofNullable(byKey.get(key))
                .flatMap(group -> group.byPodKey().values().stream())
                .filter(pod -> !hasSucceeded(pod))
                .forEach(pod -> live.put(pod.uid(), pod));
        Stream.of(planOf(key), before)
                .forEach(plan -> plan.forEach((uid, node) -> listener.changed(live.get(uid), node)));
    }

    private @Nullable StoredGroupPlan storedPlanOf(PodInfo pod) {
        String key = keyOf(pod);
        return key == null ? null : stored.get(key);
    }

    private Map<String, String> planOf(String key) {
        StoredGroupPlan plan = stored.get(key);
        return plan != null ? plan.nodes() : expected.getOrDefault(key, Map.of());
    }

    private static boolean hasSucceeded(PodInfo pod) {
        return pod.facts().group() != null && pod.facts().group().succeeded();
    }

    private static @Nullable String keyOf(PodInfo pod) {
        GroupMembership group = pod.facts().group();
        return group == null || !group.fault().isEmpty() || pod.facts().deleting()
                ? null
                : pod.facts().namespace() + "/" + group.id();
    }
}
